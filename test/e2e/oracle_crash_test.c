#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

#define COMPACT "crash:SIGSEGV:compact<misbehave"
#define PYTHON_BUG                                                                      \
    "sleep 2; /usr/bin/python3 -ISc 'import traceback\ndef apply(): raise %s(\"n2\")\n" \
    "try: apply()\nexcept Exception: traceback.print_exc()' "

static const char *disk_error(void) {
    return test_write("schedule.txt", "1s disk-error n1\n1500ms disk-heal n1\n");
}

Test(oracle_crash, a_signal_is_named_by_its_stack_and_ends_the_run) {
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(test_store_target("compact", "")), COMPACT);
    TEST_CONTAINS(outcome.message, "n1 (oracle-node) died of SIGSEGV at ");
    TEST_CONTAINS(outcome.message, "node.c:");
    cr_expect_lt(outcome.virtual_ms, 3000);
}

Test(oracle_crash, signatures_hold_across_schedules_and_nodes_and_separate_bugs) {
    const char *schedule = test_write("schedule.txt", "seed 9\n0s pause n1\n");
    struct test_outcome moved = TEST_FINDING(
        TEST_OUTCOME(test_store_target("compact", ""), schedule, "--set", "nodes=2"), COMPACT);
    TEST_CONTAINS(moved.message, "n2 (oracle-node)");
    TEST_FINDING(TEST_OUTCOME(test_store_target("rotate", "")), "crash:SIGSEGV:rotate<misbehave");
}

Test(oracle_crash, a_handled_signal_is_none_unless_it_is_raised_again) {
    TEST_PASS(TEST_OUTCOME(test_store_target("handled", "")));
    TEST_FINDING(TEST_OUTCOME(test_store_target("reraise", "")), COMPACT);
}

Test(oracle_crash, a_failed_assertion_is_named_by_its_condition) {
    TEST_FINDING(TEST_OUTCOME(test_store_target("assert", "")),
                 "assert:misbehave:!has(\"assert\")");
}

Test(oracle_crash, an_exit_is_named_by_its_last_complaint) {
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(test_store_target("exit", "")), "exit:3:fatal entry is missing");
    TEST_CONTAINS(outcome.message, "exited with status 3");
}

Test(oracle_crash, what_the_schedule_does_to_a_node_is_no_crash) {
    const char *schedule =
        test_write("schedule.txt", "500ms kill n1\n1s restart n1\n1500ms stop n1\n");
    cr_expect_eq(TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), schedule)).faults_applied,
                 3);
}

Test(oracle_crash, a_script_may_have_children_that_fail_but_not_that_crash) {
    TEST_PASS(TEST_OUTCOME(test_store_target("none", ""), "--set", "script=/bin/false; \"$0\" &"));
    TEST_FINDING(
        TEST_OUTCOME(test_store_target("none", ""), "--set", "script=\"$0\" compact; sleep 99"),
        COMPACT);
}

static struct test_outcome stop_with_a_helper_that_gets(const char *signal) {
    /* The helper takes the signal after its parent has gone, and so is the node's last process. */
    const char *script = test_format(
        "script=\"$0\" & sh -c 'trap \"\" TERM; sleep 1.5; kill -%s $$' & wait", signal);
    return TEST_OUTCOME(test_store_target("none", ""), test_write("schedule.txt", "1s stop n1\n"),
                        "--set", script);
}

Test(oracle_crash, a_node_that_is_stopped_may_end_its_helpers_with_any_signal_but_a_crash) {
    TEST_PASS(stop_with_a_helper_that_gets("USR1"));
    TEST_CONTAINS(stop_with_a_helper_that_gets("SEGV").signature, "crash:SIGSEGV");
}

static const char *signature_with_a_helper_that(const char *ends) {
    const char *script = test_format(
        "script=\"$0\" \"$1\" & p=$!; sh -c 'sleep 1.5; %s' & sleep 1.5; kill -9 $p", ends);
    return TEST_OUTCOME(test_store_target("none", ""), "--set", script).signature;
}

Test(oracle_crash, a_helper_that_ends_just_after_its_server_does_not_give_the_status) {
    cr_expect_str_eq(signature_with_a_helper_that("sleep 0.01; exit 255"), "exit:0");
    cr_expect_str_eq(signature_with_a_helper_that("sleep 0.2; exit 255"), "exit:255");
}

Test(oracle_crash, a_suppressed_crash_restarts_the_node_and_the_run_goes_on) {
    const char *target = test_store_target("none", "oracles: {suppress: 'crash:*:compact<*'}");
    struct test_outcome outcome =
        TEST_PASS(TEST_OUTCOME(target, "--set", "script=\"$0\" compact; exit"));
    cr_expect_str_eq(test_outcome_key(outcome, "suppressed"), "[\"" COMPACT "\"]");
    TEST_CONTAINS(test_outcome_key(outcome, "notes"), "restarted n1");
    TEST_FINDING(TEST_OUTCOME(target, "--set", "script=\"$0\" rotate"),
                 "crash:SIGSEGV:rotate<misbehave");
}

Test(oracle_crash, an_exit_is_allowed_only_after_the_fault_that_justifies_it) {
    const char *rule = "oracles: {allowed_exits: [{after: disk-error, restart: 200ms}]}";
    TEST_FINDING(TEST_OUTCOME(test_store_target("none", ""), disk_error()),
                 "exit:1:cannot write the log Input output error");
    struct test_outcome allowed =
        TEST_PASS(TEST_OUTCOME(test_store_target("none", rule), disk_error()));
    TEST_CONTAINS(test_outcome_key(allowed, "notes"), "status 1, which the target allows");
    TEST_CONTAINS(test_outcome_key(allowed, "notes"), "restarted n1");
    TEST_FINDING(TEST_OUTCOME(test_store_target("exit", rule)), "exit:3:fatal entry is missing");
    TEST_FINDING(TEST_OUTCOME(test_store_target("segv-on-error", rule), disk_error()),
                 "crash:SIGSEGV:compact<write_value");
}

Test(oracle_crash, an_allowed_exit_must_match_its_log_and_status) {
    const char *exit = "exit:3:fatal entry is missing";
    TEST_PASS(TEST_OUTCOME(test_store_target("exit", "oracles: {allowed_exits: {log: missing}}")));
    TEST_FINDING(
        TEST_OUTCOME(test_store_target("exit", "oracles: {allowed_exits: {log: removed}}")), exit);
    TEST_FINDING(TEST_OUTCOME(test_store_target(
                     "exit", "oracles: {allowed_exits: {log: missing, status: 1}}")),
                 exit);
}

Test(oracle_crash, an_allowed_exit_may_come_long_after_its_line) {
    const char *script = "if [ $NODE = 1 ]; then echo removed; sleep 8; exit 0; fi";
    const char *rule = "oracles: {allowed_exits: {log: removed}}";
    TEST_CONTAINS(TEST_OUTCOME(test_script_target(script, rule)).message, "No node crashed");
    TEST_FINDING(TEST_OUTCOME(test_script_target(script, "")), "exit:0");
}

static struct test_outcome panic_after(const char *line) {
    const char *script = test_format("sleep 2; echo '%s'; printf 'panic: cannot close\\n\\n"
                                     "goroutine 1 [running]:\\nmain.stop()\\n\\tm.go:5 +0x3\\n'",
                                     line);
    return TEST_OUTCOME(
        test_script_target(script, "oracles: {allowed_exits: {log: disk is gone}}"));
}

Test(oracle_crash, a_panic_is_allowed_by_the_cause_that_its_logger_gives_and_by_no_other_line) {
    TEST_CONTAINS(panic_after("msg=cannot close error=disk is gone").message, "No node crashed");
    TEST_FINDING(panic_after("msg=cannot write error=disk is gone"),
                 "go-panic:main.stop:cannot close");
}

Test(oracle_crash, a_failure_is_judged_by_the_faults_before_it_although_the_node_has_restarted) {
    const char *target = test_store_target(
        "none",
        "oracles: {errors: {bad: unsaved}, allowed_exits: {after: disk-slow, log: unsaved}}");
    const char *script = "script=trap 'echo unsaved; kill $!; exit' TERM; \"$0\" & wait";
    const char *restart = "1s stop n1\n1100ms restart\n";
    TEST_FINDING(TEST_OUTCOME(target, test_write("calm.txt", restart), "--set", script), "log:bad");
    const char *slow = test_format("500ms disk-slow n1 1ms\n600ms disk-heal\n%s", restart);
    TEST_PASS(TEST_OUTCOME(target, test_write("slow.txt", slow), "--set", script));
}

static void expect_twins(const char *bug, const char *at_restart, const char *at_write) {
    const char *restart = test_write("restart.txt", "1s kill n1\n1100ms restart\n");
    TEST_FINDING(TEST_OUTCOME(test_store_target(bug, ""), restart), at_restart);
    TEST_FINDING(TEST_OUTCOME(test_store_target(bug, ""), disk_error()), at_write);
}

Test(oracle_crash, bugs_that_end_alike_differ_in_their_details) {
    expect_twins("twins-abort", "crash:SIGABRT:stop_now<fatal @ reopen_log",
                 "crash:SIGABRT:stop_now<fatal @ undo_write");
    expect_twins("twins-say", "crash:SIGABRT:stop_now<fatal @ reopen_log @ fatal the log is short",
                 "crash:SIGABRT:stop_now<fatal @ undo_write @ fatal cannot undo");
    expect_twins("twins-codes", "exit:1:fatal error @ E1001", "exit:1:fatal error @ E2002");
    expect_twins("twins-quiet", "exit:1 @ stop_now<reopen_log", "exit:1 @ stop_now<undo_write");
}

Test(oracle_crash, a_script_that_exits_is_named_by_its_last_line_and_not_by_its_interpreter) {
    TEST_FINDING(TEST_OUTCOME(test_script_target("sleep 2; echo no quorum in term 7; exit 1", "")),
                 "exit:1 @ no quorum in term");
    TEST_FINDING(TEST_OUTCOME(test_script_target("echo serving; sleep 2; exit 1", "")), "exit:1");
}

Test(oracle_crash, a_pattern_without_details_suppresses_both_bugs_and_one_with_them_only_one) {
    const char *both = "oracles: {suppress: 'exit:1:fatal error'}";
    const char *one = "oracles: {suppress: 'exit:1:fatal error @ E2002'}";
    TEST_CONTAINS(
        test_outcome_key(TEST_OUTCOME(test_store_target("twins-codes", both), disk_error()),
                         "suppressed"),
        "E2002\",\"exit:1:fatal error @ E1001");
    TEST_FINDING(TEST_OUTCOME(test_store_target("twins-codes", one), disk_error()),
                 "exit:1:fatal error @ E1001");
}

#define KEY_ERROR "python:KeyError:<string>:apply"
#define UNCAUGHT "sleep 2; /usr/bin/python3 -ISc 'def apply(): raise KeyError(1)\napply()'"

static struct test_outcome expect_caught(const char *script, const char *more) {
    struct test_outcome outcome = TEST_OUTCOME(test_script_target(script, more));
    cr_expect_str_eq(test_outcome_key(outcome, "caught"), "[\"" KEY_ERROR "\"]");
    return outcome;
}

Test(oracle_crash, a_caught_exception_is_a_caveat_unless_the_target_declares_it) {
    const char *script = test_format(PYTHON_BUG "; /bin/false", "KeyError");
    cr_expect_str_eq(expect_caught(script, "oracles: {exceptions: 'python:Type*'}").signature, "");
    TEST_CONTAINS(TEST_FAULTLINE("run", test_script_target(script, "")).out,
                  "caught and logged:\n  " KEY_ERROR);
    TEST_FINDING(TEST_OUTCOME(test_script_target(script, "oracles: {exceptions: 'python:Key*'}")),
                 KEY_ERROR);
    TEST_FINDING(expect_caught(script, "oracles: {errors: {key: ^KeyError}}"), "log:key");
    const char *typo = test_script_target(script, "oracles: {exceptions: 'KeyError*'}");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", typo), 2).err, "signature of no exception");
}

Test(oracle_crash, a_caught_exception_neither_names_nor_hides_a_crash_that_follows) {
    const char *script = test_format(PYTHON_BUG "; kill -SEGV $$", "KeyError");
    TEST_CONTAINS(expect_caught(script, "oracles: {suppress: 'python:KeyError:*'}").signature,
                  "crash:SIGSEGV");
}

Test(oracle_crash, an_exception_counts_if_it_ends_a_thread_or_a_process) {
    const char *thread = "sleep 2; /usr/bin/python3 -ISc 'import threading\n"
                         "def apply(): raise KeyError(1)\nthreading.Thread(target=apply).start()'";
    TEST_FINDING(TEST_OUTCOME(test_script_target(thread, "")), KEY_ERROR);
    TEST_FINDING(TEST_OUTCOME(test_script_target(UNCAUGHT "; true", "")), KEY_ERROR);
    const char *handled = test_format(PYTHON_BUG "; sleep 0.2; echo bye; exit 2", "KeyError");
    TEST_FINDING(TEST_OUTCOME(test_script_target(handled, "")), KEY_ERROR);
}

Test(oracle_crash, an_exception_counts_if_it_ends_a_server_that_was_told_to_stop) {
    const char *script = "exec /usr/bin/python3 -ISc 'import signal, time\n"
                         "def apply(*_): raise KeyError(1)\n"
                         "signal.signal(signal.SIGTERM, apply); time.sleep(99)'";
    TEST_FINDING(
        TEST_OUTCOME(test_script_target(script, ""), test_write("stop.txt", "2s stop n1\n")),
        KEY_ERROR);
}

static struct test_outcome uncaught_under(const char *suppress) {
    return TEST_OUTCOME(
        test_script_target(UNCAUGHT "; exit 1", test_format("oracles: {suppress: %s}", suppress)));
}

Test(oracle_crash, only_a_pattern_that_means_it_suppresses_an_exception_that_ends_the_server) {
    TEST_FINDING(uncaught_under("'python:*'"), KEY_ERROR);
    TEST_FINDING(uncaught_under("'python:*Error:<string>:*'"), KEY_ERROR);
    const char *const *meant = TEST_LIST(test_format("'%s'", KEY_ERROR), "'python:KeyError:*'",
                                         "'*:apply'", "['python:*', 'exit:*']");
    for (; *meant; meant++) {
        struct test_outcome outcome = uncaught_under(*meant);
        cr_expect_str_eq(outcome.signature, "", "%s", *meant);
        cr_expect_str_eq(test_outcome_key(outcome, "suppressed"), "[\"" KEY_ERROR "\"]");
    }
}

Test(oracle_crash, a_traceback_is_seen_in_a_log_file) {
    expect_caught(test_format(PYTHON_BUG "2>>server.log", "KeyError"),
                  "events: {log_files: '*.log'}");
}

Test(oracle_crash, a_lost_connection_counts_only_if_it_ends_the_node) {
    const char *logged = test_format(PYTHON_BUG, "ConnectionResetError");
    TEST_INCONCLUSIVE(TEST_OUTCOME(test_script_target(logged, "")));
    TEST_FINDING(TEST_OUTCOME(test_script_target(test_format("%s; exit 1", logged), "")),
                 "python:ConnectionResetError:<string>:apply");
}

Test(oracle_crash, an_error_pattern_is_named_with_its_captures) {
    const char *errors = "oracles: {errors: {corrupt: 'checksum of (?<file>\\w+) is wrong'}}";
    TEST_FINDING(TEST_OUTCOME(test_script_target("sleep 2; echo checksum of wal is wrong", errors)),
                 "log:corrupt:wal");
    TEST_PASS(TEST_OUTCOME(test_store_target("none", errors), "--set",
                           "script=echo checksum of wal is right; exec \"$0\""));
}
