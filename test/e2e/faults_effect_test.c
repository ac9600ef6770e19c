/* Each kind of step, as the nodes of a real run meet it. */
#include "test/support/probe.h"

#include <criterion/criterion.h>
#include <string.h>

#define EXPECT_WITHIN(value, low, high) expect_within(value, low, high, #value)

static void expect_within(long value, long low, long high, const char *what) {
    cr_expect(value >= low && value <= high, "%s is %ld, not %ld to %ld", what, value, low, high);
}

/* The steps come at 1 s. */
static void expect_cut(const char *steps, const char *heard) {
    struct test_probe probe = test_probe(test_format("%s\n2s heal\n", steps));
    cr_expect_str_eq(test_heard(&probe, "udp", 1100, 2000), heard, "%s", steps);
    cr_expect_str_eq(test_heard(&probe, "udp", 2100, 3000), test_heard(&probe, "udp", 0, 1000));
    /* TCP needs acknowledgements, so it may suffer from a cut in the other direction too. */
    if (!strstr(steps, "block"))
        cr_expect_str_eq(test_heard(&probe, "tcp", 1100, 2000), heard, "%s", steps);
}

Test(faults_effect, cuts_take_the_shape_that_they_name_until_healed) {
    expect_cut("1s isolate n1", "--- --3 -2-");
    expect_cut("set nodes=4\n1s isolate n1,n2", "---- ---- ---4 --3-");
    expect_cut("set nodes=4\n1s partition n1,n2", "-2-- 1--- ---4 --3-");
    expect_cut("1s partition n1 from n3", "-2- 1-3 -2-");
    expect_cut("1s block n1 to all", "-23 --3 -2-");
    expect_cut("1s block all to n1", "--- 1-3 12-");
    expect_cut("set nodes=5\n1s ring", "-2--5 1-3-- -2-4- --3-5 1--4-");
    expect_cut("set nodes=5\n1s bridge n3", "-23-- 1-3-- 12-45 --3-5 --34-");
    expect_cut("set nodes=4\n1s bridge n1 side n3", "-234 1--4 1--- 12--");
}

Test(faults_effect, healing_one_node_leaves_the_other_cuts) {
    struct test_probe probe = test_probe("1s isolate all\n2s heal n2\n");
    cr_expect_str_eq(test_heard(&probe, "udp", 2100, 3000), "-2- 1-3 -2-");
}

Test(faults_effect, a_delay_holds_one_direction_back) {
    struct test_probe probe = test_probe("1s delay n1 to n2 700ms\n");
    cr_expect_str_eq(test_heard(&probe, "tcp", 1100, 1650), "-23 --3 12-");
    EXPECT_WITHIN(test_first_time(&probe, 2, "tcp n1 15", 0) -
                      test_first_time(&probe, 3, "tcp n1 15", 0),
                  695, 705);
}

Test(faults_effect, a_throttled_link_carries_its_rate) {
    /* A beat has 100 bytes and a header, and goes by both protocols ten times a second. */
    struct test_probe probe = test_probe("1s throttle n1 to n2 500B/s\n");
    int beats = test_printed(&probe, 2, "tcp n1", 1000, 3000) +
                test_printed(&probe, 2, "udp n1", 1000, 3000);
    EXPECT_WITHIN(beats, 5, 10);
    EXPECT_WITHIN(test_printed(&probe, 3, "tcp n1", 1000, 3000), 19, 21);
}

Test(faults_effect, a_reset_ends_the_connections_of_a_pair_once) {
    struct test_probe probe = test_probe("1s reset n1 from n2\n");
    cr_expect_eq(test_printed(&probe, 1, "reset", 1000, 3000), 1);
    cr_expect_eq(test_printed(&probe, 2, "reset", 1000, 3000), 1);
    cr_expect_eq(test_printed(&probe, 3, "reset", 0, 3000), 0);
    cr_expect_str_eq(test_heard(&probe, "tcp", 2000, 3000), "-23 1-3 12-");
}

Test(faults_effect, datagrams_are_lost_repeated_and_reordered_while_tcp_is_not) {
    struct test_probe probe = test_probe("0s udp-loss n1 to n2 50%\n"
                                         "0s udp-duplicate n1 to n3 100%\n"
                                         "0s udp-reorder n2 to n3 100%\n");
    EXPECT_WITHIN(test_printed(&probe, 2, "udp n1", 550, 2950), 3, 21);
    EXPECT_WITHIN(test_printed(&probe, 3, "udp n1", 550, 2950), 46, 50);
    EXPECT_WITHIN(test_printed(&probe, 2, "tcp n1", 550, 2950), 23, 25);
    EXPECT_WITHIN(test_printed(&probe, 3, "tcp n1", 550, 2950), 23, 25);

    /* A datagram is sent before the same beat by TCP, so it is well behind only if held back. */
    int overtaken = 0;
    for (int beat = 10; beat < 25; beat++)
        overtaken += test_first_time(&probe, 3, test_format("udp n2 %d", beat), 0) >
                     test_first_time(&probe, 3, test_format("tcp n2 %d", beat), 0) + 1;
    cr_expect_gt(overtaken, 7);
}

Test(faults_effect, killed_nodes_keep_what_they_wrote) {
    struct test_probe probe = test_probe("1050ms kill n1,n2\n2s restart\n");
    for (int node = 1; node <= 2; node++) {
        cr_expect_eq(test_printed(&probe, node, "", 1050, 2000), 0);
        cr_expect_eq(test_first_value(&probe, node, "unsynced size", 2000),
                     test_printed(&probe, node, "disk ok", -1000, 1050));
    }
    cr_expect_eq(test_printed(&probe, 3, "closed", 1050, 1100), 2);
}

Test(faults_effect, a_stopped_node_ends_by_itself_before_it_restarts) {
    struct test_probe probe = test_probe("1s stop n1\n1s restart n1\n");
    cr_expect_eq(test_printed(&probe, 1, "stopped", 1000, 1100), 1);
    cr_expect_eq(test_printed(&probe, 1, "synced size", 1000, 1200), 1);
}

Test(faults_effect, paused_nodes_go_on_where_they_were) {
    struct test_probe probe = test_probe("1050ms pause n1,n2\n2s resume n1\n");
    cr_expect_eq(test_printed(&probe, 1, "", 1050, 2000), 0);
    cr_expect_eq(test_printed(&probe, 2, "", 1050, 3000), 0);
    cr_expect_eq(test_first_value(&probe, 3, "tcp n1", 2000),
                 test_first_value(&probe, 3, "tcp n1", 950) + 1);
    cr_expect_geq(test_printed(&probe, 1, "tcp n3", 2000, 2050), 8);
}

Test(faults_effect, a_wiped_node_starts_again_with_nothing) {
    struct test_probe probe = test_probe("1s wipe n2\n");
    cr_expect_eq(test_first_value(&probe, 2, "synced size", 1000), 0);
}

static long calendar_at_0(const struct test_probe *probe, int node, int from) {
    return test_first_value(probe, node, "clock", from) -
           test_first_time(probe, node, "clock", from);
}

/* How far the node's calendar is ahead of the truth at its first tick from that time. */
static long clock_error(const struct test_probe *probe, int node, int from) {
    return calendar_at_0(probe, node, from) - calendar_at_0(probe, node, 0);
}

Test(faults_effect, clocks_jump_and_drift_until_reset) {
    struct test_probe probe =
        test_probe("1s clock-jump n1 -1h\n1s clock-drift n2 +50%\n2s clock-reset\n");
    EXPECT_WITHIN(clock_error(&probe, 1, 1500), -3600002, -3599998);
    EXPECT_WITHIN(clock_error(&probe, 2, 1800), 398, 440);
    EXPECT_WITHIN(clock_error(&probe, 3, 1500), -2, 2);
    EXPECT_WITHIN(test_printed(&probe, 1, "clock", 1000, 2000), 9, 11);
    EXPECT_WITHIN(test_printed(&probe, 2, "clock", 1000, 2000), 14, 16);
    EXPECT_WITHIN(clock_error(&probe, 1, 2100), -2, 2);
    EXPECT_WITHIN(clock_error(&probe, 2, 2800), -2, 2);
}

Test(faults_effect, disks_are_slow_or_stalled_until_healed) {
    struct test_probe probe =
        test_probe("1050ms disk-slow n1 100ms\n1050ms disk-stall n2\n2s disk-heal\n");
    EXPECT_WITHIN(test_printed(&probe, 1, "disk", 1050, 2000), 1, 3); /* Three calls a tick. */
    cr_expect_eq(test_printed(&probe, 2, "disk", 1050, 2000), 0);
    for (int node = 1; node <= 2; node++)
        EXPECT_WITHIN(test_printed(&probe, node, "disk ok", 2500, 3000), 4, 6);
}

Test(faults_effect, disks_fail_a_number_of_times_or_until_healed) {
    struct test_probe probe =
        test_probe("0s disk-full n3\n1s disk-error n1 times 2\n1s disk-error n2\n"
                   "2s disk-heal n2,n3\n");
    cr_expect_eq(test_printed(&probe, 1, "disk EIO", 0, 3000), 2);
    EXPECT_WITHIN(test_printed(&probe, 2, "disk EIO", 0, 3000), 9, 11);
    EXPECT_WITHIN(test_printed(&probe, 3, "disk ENOSPC", 0, 2010), 18, 22);
    cr_expect_eq(test_printed(&probe, 3, "disk E", 2010, 3000), 0);
}

Test(faults_effect, power_loss_is_silent_and_takes_what_was_not_synced) {
    struct test_probe probe = test_probe("1050ms power-loss n1,n2\n2s restart\n");
    for (int node = 1; node <= 2; node++) {
        cr_expect_eq(test_first_value(&probe, node, "synced size", 2000),
                     test_printed(&probe, node, "disk ok", -1000, 1050));
        cr_expect_eq(test_first_value(&probe, node, "unsynced size", 2000), 0);
    }
    cr_expect_eq(test_printed(&probe, 3, "closed", 0, 2000), 0);
    cr_expect_eq(test_printed(&probe, 3, "reset", 0, 2000), 0);
}

Test(faults_effect, with_a_seed_power_loss_keeps_some_of_it) {
    struct test_probe probe = test_probe("set nodes=6\n1050ms power-loss all seed 1\n2s restart\n");
    long kept = 0;
    long written = 0;
    for (int node = 1; node <= 6; node++) {
        kept += test_first_value(&probe, node, "unsynced size", 2000);
        written += test_first_value(&probe, node, "synced size", 2000);
    }
    EXPECT_WITHIN(kept, 1, written - 1);
}

Test(faults_effect, durable_files_are_damaged) {
    struct test_probe probe =
        test_probe("1050ms kill n1\n1100ms bit-flip n1 seed 3\n1200ms restart\n"
                   "2050ms kill n1\n2100ms truncate n1 seed 3\n2200ms restart\n");
    cr_expect_eq(test_first_value(&probe, 1, "synced damaged", 1200), 1);
    cr_expect_eq(test_first_value(&probe, 1, "unsynced damaged", 1200), 0);
    cr_expect_lt(test_first_value(&probe, 1, "synced size", 2200),
                 test_first_value(&probe, 1, "unsynced size", 2200));
}

Test(faults_effect, the_end_of_the_run_undoes_everything) {
    struct test_probe probe =
        test_probe("set nodes=4\n500ms kill n1\n500ms pause n2\n500ms isolate n3\n"
                   "500ms disk-stall n4\n500ms clock-jump n3 1h\n");
    cr_expect_str_eq(test_heard(&probe, "udp", 700, 3000), "---- ---- ---- ----");
    cr_expect_str_eq(test_heard(&probe, "udp", 3200, 4000), "-234 1-34 12-4 123-");
    EXPECT_WITHIN(clock_error(&probe, 3, 3100), -2, 2);
}
