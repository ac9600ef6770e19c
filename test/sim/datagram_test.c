/* UDP between machines, under faults. */
#include "test/sim/lab.h"

TestSuite(udp, LAB_SETTINGS);

enum { SENT = 400 };

struct arrivals {
    int lost, repeated, overtaken;
};

static struct arrivals send_through(struct fl_link_faults faults) {
    LAB_OPEN(.machines = 2);
    int receiver = lab_start(0, "steps gather");
    fl_sim_set_link(lab.sim, 1, 0, faults);
    lab_run_until_ms(100);
    lab_finish(lab_start(1, test_format("steps udp=n0 scatter=%d", SENT)));
    lab_partition(0, 1, false);
    lab_run_until_ms(60000);

    struct arrivals arrivals = {.lost = SENT};
    bool seen[SENT] = {0};
    int64_t highest = -1;
    for (size_t i = 0; i < lab.jobs[receiver].lines.count; i++) {
        int64_t number = lab_number(receiver, "datagram", (int)i);
        cr_assert(number >= 0 && number < SENT);
        arrivals.repeated += seen[number];
        arrivals.lost -= !seen[number];
        arrivals.overtaken += !seen[number] && number < highest;
        seen[number] = true;
        highest = FL_MAX(highest, number);
    }
    return arrivals;
}

Test(udp, a_healthy_link_delivers_each_datagram_once_and_in_order) {
    struct arrivals arrivals = send_through((struct fl_link_faults){0});
    cr_expect(arrivals.lost == 0 && arrivals.repeated == 0 && arrivals.overtaken == 0);
    TEST_CONTAINS(lab.traffic.data, "sent 1>0 udp flow 7 bytes 0+4\n");
    TEST_CONTAINS(lab.traffic.data, "received 1>0 udp flow 7 bytes 0+4\n");
}

Test(udp, a_blocked_link_loses_datagrams_for_good) {
    cr_expect_eq(send_through((struct fl_link_faults){.blocked = true}).lost, SENT);
}

Test(udp, loses_its_share) {
    struct arrivals arrivals = send_through((struct fl_link_faults){.loss_percent = 25});
    EXPECT_BETWEEN(arrivals.lost, 55, 145);
    cr_expect(arrivals.repeated == 0 && arrivals.overtaken == 0);
}

Test(udp, duplicates_its_share) {
    struct arrivals arrivals = send_through((struct fl_link_faults){.duplicate_percent = 25});
    EXPECT_BETWEEN(arrivals.repeated, 55, 145);
    cr_expect_eq(arrivals.lost, 0);
}

Test(udp, reorders_its_share) {
    struct arrivals arrivals = send_through((struct fl_link_faults){.reorder_percent = 25});
    EXPECT_BETWEEN(arrivals.overtaken, 30, 145);
    cr_expect(arrivals.lost == 0 && arrivals.repeated == 0);
}

Test(udp, faults_replay) {
    struct fl_link_faults faults = {
        .loss_percent = 20, .duplicate_percent = 20, .reorder_percent = 20};
    send_through(faults);
    uint64_t first = lab.hash;
    send_through(faults);
    cr_expect_eq(lab.hash, first);
}
