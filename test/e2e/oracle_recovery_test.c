#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

/* The fixture's nodes share nothing, so with two of them the history means nothing. */
#define TWO_STORES "oracles: {history: off, recovery: {within: 5s}}"

static const char *kill_at_one_second(const char *node) {
    return test_write("schedule.txt", test_format("1s kill %s\n", node));
}

Test(oracle_recovery, a_node_that_restarts_from_its_disk_passes) {
    struct test_outcome outcome =
        TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), kill_at_one_second("n1")));
    TEST_CONTAINS(outcome.message, "the cluster served at the end");
    cr_expect_null(strstr(test_outcome_key(outcome, "notes"), "replicas"), "it has only one");
}

Test(oracle_recovery, a_cluster_that_never_serves_again_is_a_finding) {
    const char *target = test_store_target("mute", "oracles: {recovery: {within: 5s}}");
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(target, kill_at_one_second("n1")), "recovery:unavailable");
    TEST_CONTAINS(outcome.message, "no write succeeded within 5 s");
}

Test(oracle_recovery, the_deadline_is_the_targets) {
    const char *slow = "script=test -e log && sleep 8; exec \"$0\"";
    TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), kill_at_one_second("n1"), "--set", slow));
    TEST_FINDING(TEST_OUTCOME(test_store_target("none", "oracles: {recovery: {within: 5s}}"),
                              kill_at_one_second("n1"), "--set", slow),
                 "recovery:unavailable");
}

Test(oracle_recovery, the_silence_of_tcp_after_a_long_partition_is_not_held_against_it) {
    const char *schedule = test_write("schedule.txt", "1s isolate follower\n55s heal\n");
    cr_expect_gt(TEST_PASS(TEST_OUTCOME("libraft", schedule)).virtual_ms, 56000);
}

Test(oracle_recovery, nor_is_a_slow_write_that_outlasts_the_heal) {
    const char *schedule = test_write("schedule.txt", "1s disk-slow n1 100s\n");
    cr_expect_gt(TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), schedule)).virtual_ms,
                 100000);
}

Test(oracle_recovery, switched_off_it_still_grants_no_pass) {
    TEST_INCONCLUSIVE(TEST_OUTCOME(test_store_target("mute", "oracles: {recovery: off}"),
                                   kill_at_one_second("n1")));
}

Test(oracle_recovery, a_node_that_cannot_restart_is_a_finding) {
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(test_store_target("no-restart", ""), kill_at_one_second("n1")),
                     "exit:4:the log is corrupt");
    TEST_CONTAINS(outcome.message, "after it was restarted");
}

Test(oracle_recovery, a_suppressed_crash_loop_is_not_reported_under_another_name) {
    const char *target = test_store_target("no-restart", "oracles: {suppress: 'exit:4:*'}");
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(target, kill_at_one_second("n1"))).message,
                  "n1 exits in a way that the target allows or suppresses");
}

Test(oracle_recovery, replicas_must_agree) {
    const char *schedule = test_write("schedule.txt", "0s kill n2\n");
    TEST_PASS(TEST_OUTCOME(test_store_target("none", TWO_STORES), schedule, "--set", "nodes=2"));
    struct test_outcome outcome = TEST_FINDING(
        TEST_OUTCOME(test_store_target("diverge", TWO_STORES), schedule, "--set", "nodes=2"),
        "recovery:replicas-differ");
    TEST_CONTAINS(outcome.message, "\n  n2: ");
}

Test(oracle_recovery, every_replica_must_answer) {
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(test_store_target("mute", TWO_STORES), kill_at_one_second("n2"),
                                  "--set", "nodes=2"),
                     "recovery:replica-silent");
    TEST_CONTAINS(outcome.message, "n2 gave no state");
}

Test(oracle_recovery, a_removed_member_may_exit_and_is_not_compared) {
    const char *schedule = test_write("schedule.txt", "1s admin leave n2 via n2\n");
    const char *rule = "oracles: {history: off, allowed_exits: {after: leave, restart: never}}";
    TEST_CONTAINS(
        TEST_PASS(TEST_OUTCOME(test_store_target("mute", rule), schedule, "--set", "nodes=3"))
            .message,
        "2 replicas agree");
    TEST_CONTAINS(TEST_INCONCLUSIVE(
                      TEST_OUTCOME(test_store_target("mute", rule), schedule, "--set", "nodes=2"))
                      .message,
                  "The replicas were not compared");
    TEST_FINDING(TEST_OUTCOME(test_store_target("exit", rule), "--set", "nodes=2"),
                 "exit:3:fatal entry is missing");
    TEST_FINDING(TEST_OUTCOME(test_store_target("mute", TWO_STORES), schedule, "--set", "nodes=2"),
                 "exit:0");
}

Test(oracle_recovery, a_fault_beyond_the_claims_is_not_applied) {
    const char *schedule = test_write("schedule.txt", "1s wipe n1\n");
    struct test_outcome outcome = TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), schedule));
    cr_expect_eq(outcome.faults_applied, 0);
    cr_expect_eq(test_json_integer(outcome.json, "faults_skipped"), 1);
}

Test(oracle_history, lost_writes_are_a_finding_that_can_be_suppressed) {
    struct test_outcome outcome =
        TEST_OUTCOME(test_store_target("forget", ""), kill_at_one_second("n1"));
    cr_assert_eq(strncmp(outcome.signature, "history:", 8), 0, "%s", outcome.message);
    TEST_PASS(TEST_OUTCOME(test_store_target("forget", "oracles: {suppress: 'history:*'}"),
                           kill_at_one_second("n1")));
}
