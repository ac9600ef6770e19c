/* Runs that an `end` step cuts short, alone and in campaigns; and findings that do not repeat. */
#include "test/support/afl.h"
#include "test/support/oracle_targets.h"

#include <cpuid.h>
#include <criterion/criterion.h>

#define FUZZ(target, ...)                                                                \
    TEST_FAULTLINE("fuzz", target, "--no-shrink", "--seed", "1", "-o", test_path("out"), \
                   __VA_ARGS__)

static struct test_outcome run_text(const char *target, const char *schedule) {
    return TEST_OUTCOME(target, test_write("schedule.txt", schedule));
}

static struct test_outcome expect_short(struct test_outcome outcome) {
    cr_expect_str_eq(test_outcome_key(TEST_INCONCLUSIVE(outcome), "short"), "true", "%s",
                     outcome.message);
    return outcome;
}

Test(short_run, is_the_start_of_the_whole_run_and_never_a_pass) {
    const char *faults = "seed 1\n500ms isolate leader\n1500ms kill all\n";
    struct test_outcome cut = expect_short(run_text("raftkv", test_format("%s1s end\n", faults)));
    TEST_CONTAINS(cut.message, "short run");
    cr_expect(cut.virtual_ms == 1000 && cut.faults_applied == 1 && cut.ops_ok > 0);
    struct test_outcome stopped = TEST_INCONCLUSIVE(TEST_OUTCOME(
        "raftkv", test_write("whole.txt", faults), "--until", "1s", "--keep", test_path("kept")));
    cr_expect_str_eq(cut.trace_hash, stopped.trace_hash);
    cr_expect_str_eq(test_outcome_key(stopped, "short"), "false");
    expect_short(run_text("raftkv", "0s end\n"));
    cr_expect_lt(expect_short(run_text("raftkv", "1s end after event:committed\n")).virtual_ms,
                 2000);
    TEST_PASS(run_text("raftkv", "1s end after event:torn\n"));
}

Test(short_run, is_judged_by_the_history_so_far) {
    TEST_FINDING(run_text("libraft", TEST_STALE_READ "9s end\n"), "history:stale-read");
}

Test(short_run, lets_a_node_finish_the_report_that_it_has_begun) {
    static const char *const scripts[] = {
        /* A dump, a complaint before an exit, and half a line. */
        "echo 'Traceback (most recent call last):'; sleep 0.3\n"
        "echo '  File \"a.py\", line 1, in apply'; echo 'KeyError: 1'; exit 1",
        "sleep 0.09; echo 'fatal: no entry'; sleep 0.04; exit 3",
        "printf 'panic: no'; sleep 0.13; echo ' entry'; sleep 0.2; exit 2",
    };
    for (size_t i = 0; i < FL_COUNT(scripts); i++) {
        const char *target = test_script_target(test_format("sleep 1.9\n%s", scripts[i]), "");
        struct test_outcome whole = TEST_OUTCOME(target);
        cr_assert_str_eq(whole.verdict, "finding", "%s", whole.message);
        cr_assert_gt(whole.virtual_ms, 2010);
        TEST_FINDING(run_text(target, "2010ms end\n"), whole.signature);
        expect_short(run_text(target, "1800ms end\n"));
    }
}

Test(short_run, takes_half_a_line_for_none) {
    const char *target = test_script_target("sleep 1; printf 'errors: 0'; sleep 2; echo 7",
                                            "oracles: {errors: {zero: '^errors: 0$'}}");
    expect_short(run_text(target, "2s end\n"));
}

Test(short_run, a_suite_completes_it) {
    const char *schedule = test_write("tests/cut.txt", "1s kill n1\n1500ms end\n");
    const char *broken = test_store_target("no-restart", "");
    expect_short(TEST_OUTCOME(broken, schedule));
    TEST_STATUS(TEST_FAULTLINE("run", broken, test_path("tests")), 1);
    TEST_STATUS(
        TEST_FAULTLINE("run", test_store_target("none", ""), test_path("tests"), "--around", "2"),
        0);
}

Test(short_run, a_campaign_counts_such_a_seed_as_no_pass_and_completes_its_mutants) {
    test_encode("out/seeds/cut", "1s kill n1\n1500ms end\n");
    TEST_CONTAINS(TEST_STATUS(FUZZ("raftkv", "--guide", "hb", "--runs", "12"), 0).out, "Short: ");
    const json_t *campaign = test_campaign(test_path("out"));
    int64_t short_runs = test_json_integer(campaign, "short");
    cr_expect(short_runs > 0 && short_runs <= 1 + test_json_integer(campaign, "compared"));
    cr_expect_leq(test_json_integer(campaign, "passed"),
                  test_json_integer(campaign, "runs") - short_runs);
    cr_expect_eq(test_json_integer(campaign, "mismatches"), 0);
}

Test(short_run, a_campaign_of_nothing_else_is_inconclusive) {
    for (int i = 0; i < 1000; i++)
        test_write(test_format("out/seeds/%d", i), test_format("seed %d\n1s end\n", i));
    TEST_CONTAINS(TEST_STATUS(FUZZ("raftkv", "--runs", "1"), 3).out, "Every run was short");
}

Test(confirm, a_finding_that_does_not_repeat_is_kept_apart) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_RDRND))
        cr_skip_test("this CPU has no RDRAND");
    TEST_STATUS(TEST_RUN("cc", "-o", test_path("misbehave"), "test/e2e/programs/misbehave.c"), 0);
    const char *target =
        test_script_target("sleep 2; ${0%/*}/misbehave print /bin/true",
                           "oracles: {errors: {session: 'session id (?<id>\\d+)'}}");
    const char *out = TEST_STATUS(FUZZ(target, "--runs", "2"), 3).out;
    TEST_CONTAINS(out, "did not repeat in a new process");
    TEST_CONTAINS(out, "The replay gave finding log:session:");
    const json_t *campaign = test_campaign(test_path("out"));
    cr_expect_geq(test_json_integer(campaign, "unconfirmed"), 2);
    cr_expect_eq(test_json_integer(campaign, "failed"), 0);
    cr_expect_not(test_exists(test_path("out/findings")));
    cr_expect_gt(test_glob(test_path("out/unstable/The-finding-log-session*")).count, 0);
}
