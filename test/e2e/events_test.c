/* The shipped targets' framings and roles, against what the real servers send and print. */
#include "test/support/faultline.h"

#include <criterion/criterion.h>

/* Returns the events of a run in which the leader is killed. */
static const char *events_of(const char *target, const char *schedule) {
    struct test_outcome outcome =
        TEST_OUTCOME(target, test_write("schedule.txt", schedule), "--keep", test_path("kept"));
    cr_assert_geq(outcome.faults_applied, 1, "no node had the role");
    const char *events = test_read(test_path("kept/events.txt"), NULL);

    /* A send has text only where its framing lost step. */
    struct test_result lost =
        TEST_RUN("grep", "-E", "-m3", "^([^ ]+ ){4}send:.* \\| ", test_path("kept/events.txt"));
    cr_expect_eq(lost.status, 1, "%s%s", lost.out, lost.err);
    return events;
}

static void expect_failover(const char *target, const char *const *parts) {
    const char *events = events_of(target, "2s kill leader\n");
    const char *rest = strstr(events, "(leader) exit | signal 9\n");
    cr_assert_not_null(rest, "no leader was killed");
    for (; *parts; parts++)
        cr_assert_not_null(rest = strstr(rest, *parts), "no '%s' in its turn", *parts);
}

#define RAFT_ELECTION " send:vote-request ", " send:vote-granted ", " recv:vote-granted "
#define RAFT_REPLICATION "(leader) send:append ", " recv:append ", "(follower) send:append-ok "

Test(events, libraft) {
    expect_failover("targets/libraft",
                    TEST_LIST(RAFT_ELECTION, " log:leader term=", RAFT_REPLICATION,
                              " fsync:open-N ", " start\n", "(leader) send:snapshot "));
}

Test(events, etcd) {
    expect_failover("targets/etcd", TEST_LIST(RAFT_ELECTION, " log:leader term=", RAFT_REPLICATION,
                                              "(follower) recv:heartbeat ", " send:client:200 "));
}

Test(events, dqlite) {
    expect_failover("targets/dqlite", TEST_LIST(RAFT_ELECTION, RAFT_REPLICATION, " send:result "));
}

Test(events, pysyncobj) {
    expect_failover("targets/pysyncobj", TEST_LIST(RAFT_ELECTION, " log:leader term=",
                                                   RAFT_REPLICATION, "(leader) send:heartbeat "));
}

Test(events, redis) {
    expect_failover("targets/redis",
                    TEST_LIST(" log:suspected ", " send:vote-request ", " recv:promote ",
                              " log:primary ", "(leader) send:replicate ", " send:replica-ack "));
}

Test(events, nats) {
    expect_failover("targets/nats", TEST_LIST(" send:vote-request ", " recv:raft-reply ",
                                              "(leader) send:append ", "(follower) recv:append "));
}
