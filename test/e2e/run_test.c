#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

static const char *set_up_error(const char *target, const char *setting) {
    struct test_result result = TEST_STATUS(TEST_FAULTLINE("run", target, "--set", setting), 2);
    cr_expect_str_empty(result.out);
    return result.err;
}

Test(run, tells_what_it_did_in_words) {
    const char *schedule = test_write("schedule.txt", "1s kill n1\n2s restart n1\n");
    const char *text =
        TEST_STATUS(TEST_FAULTLINE("run", test_store_target("none", ""), schedule), 0).out;
    TEST_CONTAINS(text, "   1.000 s  killed n1\n");
    TEST_CONTAINS(text, "\npass\n  No node crashed; the history fits its model");
    text = TEST_STATUS(TEST_FAULTLINE("run", test_store_target("rotate", "")), 1).out;
    TEST_CONTAINS(text, "finding: crash:SIGSEGV:rotate<misbehave\n");
}

Test(run, repeats_whatever_it_keeps_and_whichever_guide_it_has) {
    const char *target = test_store_target("none", "");
    struct test_outcome first = TEST_PASS(TEST_OUTCOME(target));
    struct test_outcome again =
        TEST_OUTCOME(target, "--keep", test_path("kept"), "--guide", "random");
    cr_expect_str_eq(again.trace_hash, first.trace_hash);
    cr_expect_gt(first.ops_ok, 0);
    cr_expect_gt(first.features, 0);
    cr_expect_eq(again.features, 0);
    cr_expect_str_neq(TEST_OUTCOME(target, test_write("schedule.txt", "seed 2\n")).trace_hash,
                      first.trace_hash);
}

Test(run, goes_on_past_the_last_step) {
    const char *schedule = test_write("schedule.txt", "20s kill n1\n");
    struct test_outcome outcome = TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), schedule));
    cr_expect_eq(outcome.faults_applied, 1);
    cr_expect_geq(outcome.virtual_ms, 21000);
}

Test(run, the_command_line_overrides_the_settings_of_a_schedule) {
    const char *target = test_store_target("none", "");
    const char *schedule = test_write("schedule.txt", "set bug=rotate\n");
    TEST_FINDING(TEST_OUTCOME(target, schedule), "crash:SIGSEGV:rotate<misbehave");
    TEST_PASS(TEST_OUTCOME(target, schedule, "--set", "bug=none"));
}

Test(run, says_when_a_kept_finding_did_not_come_back) {
    const char *target = test_store_target("none", "");
    const char *schedule = test_write("schedule.txt", "signature exit:1\n1s kill n1\n");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, schedule), 0).out,
                  "was kept for the finding exit:1");
}

Test(run, a_missing_program_is_a_set_up_error) {
    TEST_CONTAINS(set_up_error(test_store_target("none", ""), "program=/nowhere/store"),
                  "/nowhere/store");
}

Test(run, a_node_that_fails_at_boot_is_a_set_up_error_with_its_output) {
    const char *error = set_up_error(test_store_target("none", ""),
                                     "script=printf 'bad \\033[2J flag\\n' >&2; exit 64");
    TEST_CONTAINS(error, "n1 failed at boot: sh exited with status 64");
    TEST_CONTAINS(error, "bad \\x1b[2J flag");
}

Test(run, so_is_one_of_a_target_that_is_ready_at_once) {
    const char *target = test_script_target("echo bad flag; exit 64", "");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target), 2).err, "bad flag");
}

Test(run, a_cluster_that_is_never_ready_is_a_set_up_error) {
    const char *error = set_up_error(test_store_target("none", "oracles: {boot_within: 2s}"),
                                     "script=echo waiting for peers; sleep 99");
    TEST_CONTAINS(error, "not ready within 2 virtual seconds");
    TEST_CONTAINS(error, "waiting for peers");
}

Test(run, a_workload_that_never_succeeded_is_inconclusive) {
    const char *schedule = test_write("schedule.txt", "0s kill n1\n");
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(test_store_target("none", ""), schedule)).message,
                  "No operation of the workload succeeded");
}

Test(run, a_halted_simulation_is_inconclusive) {
    const char *target = test_store_target("spin", "simulation: {limits: {spin: 200ms}}");
    const char *message = TEST_INCONCLUSIVE(TEST_OUTCOME(target)).message;
    TEST_CONTAINS(message, "The simulation halted");
    TEST_CONTAINS(message, "n1");
}

Test(run, an_exhausted_checker_is_inconclusive) {
    const char *target = test_store_target("none", "oracles: {history: {budget: 1}}");
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(target)).message, "could not be judged");
}

Test(run, names_the_calls_that_are_not_modelled) {
    struct test_outcome outcome = TEST_OUTCOME(test_store_target("unmodelled", ""));
    cr_expect_str_eq(test_outcome_key(outcome, "unmodelled"), "[\"ptrace\"]");
}

Test(run, keeps_logs_disks_events_and_the_history) {
    const char *folder = test_path("kept here");
    TEST_OUTCOME(test_store_target("none", ""), "--keep", folder, "--set", "nodes=2");
    TEST_OUTCOME(test_store_target("exit", ""), "--keep", folder);
    TEST_CONTAINS(test_read(test_path("kept here/logs/n1.log"), NULL), "is missing");
    cr_expect_str_not_empty(test_read(test_path("kept here/disks/n1/log"), NULL));
    cr_expect_not(test_exists(test_path("kept here/disks/n2")));
    TEST_CONTAINS(test_read(test_path("kept here/events.jsonl"), NULL),
                  "\"node\":\"n1\",\"class\":\"fsync:log\"");
    TEST_STATUS(
        TEST_FAULTLINE("check", "--model", "register", test_path("kept here/history.jsonl")), 0);
    TEST_STATUS(TEST_FAULTLINE("check", "--model", "register", test_path("kept here/history.edn")),
                0);
}

Test(run, keeps_the_logs_of_a_failed_boot) {
    TEST_STATUS(TEST_FAULTLINE("run", test_script_target("echo bad flag; exit 1", ""), "--keep",
                               test_path("kept")),
                2);
    TEST_CONTAINS(test_read(test_path("kept/logs/n1.log"), NULL), "bad flag");
}

Test(run, does_not_keep_into_a_folder_with_other_files) {
    const char *precious = test_write("work/logs/notes", "mine");
    struct test_result result = TEST_STATUS(
        TEST_FAULTLINE("run", test_store_target("none", ""), "--keep", test_path("work")), 2);
    TEST_CONTAINS(result.err, "not from an earlier run");
    cr_expect_str_eq(test_read(precious, NULL), "mine");
}

Test(run, a_bad_schedule_is_an_error) {
    const char *target = test_store_target("none", "");
    const char *const schedules[] = {"", "\x01\xff garbage", "1s kill n7\n", "set colour=red\n"};
    for (size_t i = 0; i < FL_COUNT(schedules); i++) {
        const char *path = test_write("schedule.txt", schedules[i]);
        TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, path), 2).err, "error: ");
    }
}
