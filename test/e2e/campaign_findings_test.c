/* How a campaign tells its findings apart, keeps them, and judges them again. */
#include "test/support/afl.h"
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>
#include <string.h>

#define RESTART "1s kill n1\n1100ms restart\n"

/* With no seed that passes, a campaign ends after its seeds. */
static struct test_result fuzz(const char *target, const char *runs) {
    return TEST_FAULTLINE("fuzz", target, "-o", test_path("out"), "--seed", "1", "--runs", runs,
                          "--guide", "random");
}

static const json_t *finding(size_t index, size_t count) {
    const json_t *findings = json_object_get(test_campaign(test_path("out")), "findings");
    cr_assert_eq(json_array_size(findings), count, "%s",
                 TEST_FAULTLINE("status", test_path("out")).out);
    return json_array_get(findings, index);
}

static const char *needs(const json_t *of) {
    return test_own(json_dumps(json_object_get(of, "needs"), JSON_COMPACT | JSON_ENCODE_ANY));
}

static const char *status_text(void) {
    return TEST_STATUS(TEST_FAULTLINE("status", test_path("out")), 0).out;
}

Test(campaign_findings, two_bugs_that_break_the_history_alike_are_two_findings) {
    const char *target = test_store_target("careless", "");
    test_encode("out/seeds/a", "500ms pause n1\n600ms resume\n3s power-loss n1\n");
    test_encode("out/seeds/b", "seed 2\n0s disk-error n1\n3s kill n1\n");
    test_encode("out/seeds/c", "seed 3\n3s power-loss n1\n");
    TEST_STATUS(fuzz(target, "9"), 1);
    const json_t *first = finding(0, 2), *second = finding(1, 2);
    cr_expect_str_eq(test_json_text(first, "signature"), test_json_text(second, "signature"));
    cr_expect_str_eq(test_format("%s %s", needs(first), needs(second)),
                     "[\"restart\",\"power-loss\"] [\"restart\",\"disk-error\"]");
    TEST_CONTAINS(test_read(test_json_text(second, "shrunk"), NULL), "disk-error");
    TEST_FINDING(TEST_OUTCOME(target, test_json_text(second, "schedule")),
                 test_json_text(second, "signature"));
    TEST_CONTAINS(status_text(), "One of 2 causes");
    TEST_CONTAINS(status_text(), "File systems: It holds on ext4");
    cr_expect(json_is_null(json_object_get(second, "file_systems")));
    TEST_STATUS(TEST_FAULTLINE("report", test_path("out"), "-o", test_path("page.html")), 0);
    TEST_CONTAINS(test_read(test_path("page.html"), NULL), "It holds on ext4");
}

Test(campaign_findings, one_bug_that_several_faults_lead_to_is_one_finding) {
    const char *target =
        test_store_target("forget", "oracles: {allowed_exits: {after: disk-error}}");
    test_encode("out/seeds/a", "3s power-loss n1\n");
    test_encode("out/seeds/b", "2800ms disk-error n1\n");
    test_encode("out/seeds/c", "3s stop n1\n");
    TEST_STATUS(fuzz(target, "9"), 1);
    cr_expect_eq(test_json_integer(finding(0, 1), "runs"), 3);
    cr_expect_str_eq(needs(finding(0, 1)), "[\"restart\"]");
}

/* Two nodes without clients, of which n1 exits at a restart if `condition` holds. */
static const char *restart_target(const char *condition) {
    return test_script_target(
        test_format("echo up; [ -e started ] && %s && exit 4; touch started", condition),
        "events: {patterns: {up: ^up}}\n"
        "oracles: {invariants: {starts: {event: 'log:up', at_most: 999}}}");
}

static void find_the_restart(void) {
    test_encode("out/seeds/calm", "seed 1\n");
    test_encode("out/seeds/restart", RESTART);
    TEST_STATUS(fuzz(restart_target("true"), "4"), 1);
}

Test(campaign_findings, a_resume_is_green_after_a_fix_and_red_when_the_bug_returns) {
    find_the_restart();
    const char *schedule = test_json_text(finding(0, 1), "schedule");
    TEST_CONTAINS(TEST_STATUS(fuzz(restart_target("true"), "1"), 1).out, "still fails");

    TEST_CONTAINS(TEST_STATUS(fuzz(restart_target("false"), "2"), 0).out, "no longer fails");
    cr_expect_str_eq(test_json_text(finding(0, 1), "state"), "fixed");
    cr_expect(test_exists(schedule) && test_exists(test_json_text(finding(0, 1), "shrunk")));

    TEST_CONTAINS(TEST_STATUS(fuzz(restart_target("true"), "1"), 1).out, "fails again");
    cr_expect_str_eq(test_json_text(finding(0, 1), "state"), "failing");
}

Test(campaign_findings, a_bug_that_only_the_neighbours_still_meet_is_not_fixed) {
    test_encode("out/seeds/restart", RESTART);
    const char *const *command = TEST_LIST(test_built("faultline"), "fuzz", restart_target("true"),
                                           "-o", test_path("out"), "--no-shrink", "--runs", "1");
    TEST_STATUS(test_run((struct test_command){.argv = command}), 1);
    /* The kept schedule restarts n1 at 1.1 s, and its neighbours up to 110 ms sooner or later. */
    const char *target = restart_target("[ $(date +%N) -gt 150000000 ]");
    TEST_PASS(TEST_OUTCOME(target, test_json_text(finding(0, 1), "schedule")));
    TEST_STATUS(test_run((struct test_command){.argv = command}), 1);
    TEST_CONTAINS(test_json_text(finding(0, 1), "evidence"), "A neighbour");
    TEST_FINDING(TEST_OUTCOME(target, test_json_text(finding(0, 1), "replay")),
                 test_json_text(finding(0, 1), "signature"));
}

Test(campaign_findings, a_finding_whose_replays_have_no_verdict_does_not_turn_green) {
    find_the_restart();
    test_write("node.sh", "echo up; exec sleep 1000\n");
    TEST_STATUS(
        TEST_RUN("sed", "-i", "s/allow: .process./allow: [pause]/", test_path("target.yaml")), 0);
    TEST_CONTAINS(TEST_STATUS(fuzz(test_path("target.yaml"), "2"), 3).out,
                  "nothing shows that it is fixed");
    cr_expect_str_eq(test_json_text(finding(0, 1), "state"), "unjudged");
}

Test(campaign_findings, a_run_that_fails_after_the_judgement_reopens_the_finding) {
    find_the_restart();
    TEST_STATUS(fuzz(restart_target("false"), "1"), 0);
    test_encode("out/default/queue/id:000099,orig:late", "5s kill n1\n5100ms restart\n");
    const char *target = restart_target("[ $(date +%S) -eq 5 ]");
    TEST_STATUS(fuzz(target, "12"), 1);
    TEST_FINDING(TEST_OUTCOME(target, test_json_text(finding(0, 1), "replay")),
                 test_json_text(finding(0, 1), "signature"));
    TEST_CONTAINS(TEST_STATUS(fuzz(target, "1"), 1).out, "still fails");
}

Test(campaign_findings, a_finding_that_was_kept_without_its_details_does_not_come_twice) {
    const char *target = test_store_target("twins-codes", "");
    test_encode("out/seeds/restart", RESTART);
    TEST_STATUS(TEST_FAULTLINE("fuzz", target, "-o", test_path("out"), "--no-shrink"), 1);
    TEST_STATUS(TEST_RUN("sed", "-i", "s/ @ E1001//", test_path("out/default/faultline.jsonl")), 0);
    cr_expect_str_eq(test_json_text(finding(0, 1), "signature"), "exit:1:fatal error");
    TEST_STATUS(TEST_FAULTLINE("fuzz", target, "-o", test_path("out"), "--no-shrink"), 1);
    cr_expect_str_eq(test_json_text(finding(0, 1), "signature"), "exit:1:fatal error @ E1001");
    cr_expect_eq(test_json_integer(finding(0, 1), "runs"), 2);
}

/* The default program fails too, so only keeping the setting makes the result test the other. */
Test(campaign_findings, a_shrunk_schedule_keeps_its_program_and_replays_from_any_folder) {
    const char *target = test_store_target("no-restart", "");
    const char *program = test_path("new"), *line = test_format("set program=%s\n", program);
    TEST_STATUS(TEST_RUN("cp", test_built("test/oracle-node"), program), 0);
    test_encode("out/seeds/restart", RESTART);
    test_write("own.txt", "set program=new\n" RESTART);
    const char *const *commands[] = {
        TEST_LIST(test_built("faultline"), "fuzz", target, "-o", "out", "--set", "program=new"),
        TEST_LIST(test_built("faultline"), "shrink", target, "out/seeds/restart", "-o", "a.txt",
                  "--set", "program=./new"),
        TEST_LIST(test_built("faultline"), "shrink", target, "own.txt", "-o", "b.txt")};
    for (size_t i = 0; i < FL_COUNT(commands); i++)
        TEST_STATUS(test_run((struct test_command){.argv = commands[i], .cwd = test_path(".")}),
                    i == 0);
    const char *const *shrunk =
        TEST_LIST(test_json_text(finding(0, 1), "shrunk"), test_path("a.txt"), test_path("b.txt"));
    for (; *shrunk; shrunk++) {
        struct test_outcome outcome = TEST_OUTCOME(target, *shrunk);
        TEST_CONTAINS(test_read(*shrunk, NULL), line);
        TEST_CONTAINS(outcome.message, "n1 (new) exited");
        TEST_CONTAINS(test_read(*shrunk, NULL), test_format("trace=%s", outcome.trace_hash));
    }
    const char *kept = test_json_text(finding(0, 1), "schedule");
    TEST_CONTAINS(TEST_FAULTLINE("show", kept).out,
                  test_format("trace=%s", TEST_OUTCOME(target, kept).trace_hash));
}

/* Each script saves a file at its first start, and needs it at the next. The exit's status tells
 * whether it synced the file's data, which every file system needs, or relied on a journal. */
Test(campaign_findings, one_that_only_the_strictest_file_system_shows_ranks_last) {
    const char *target = test_script_target(
        "echo up; if [ -e started ]; then [ -s saved ] || exit $NODE; else touch started; sync; "
        "echo 1 >saved; [ $NODE = 2 ] || sync saved; fi",
        "");
    TEST_STATUS(TEST_RUN("sed", "-i", "s/allow: .process./allow: [power-loss]/", target), 0);
    test_encode("out/seeds/a", "1s power-loss n1\n");
    test_encode("out/seeds/b", "1s power-loss n2\n");
    test_write("target.yaml",
               test_format("%sevents: {patterns: {up: ^up}}\n"
                           "oracles: {invariants: {starts: {event: 'log:up', at_most: 9}}}\n",
                           test_read(target, NULL)));
    TEST_STATUS(TEST_FAULTLINE("fuzz", target, "-o", test_path("out"), "--no-shrink"), 1);
    TEST_CONTAINS(test_json_text(finding(0, 2), "signature"), "exit:2");
    cr_expect_eq(test_json_integer(finding(0, 2), "rank"), 1);
    cr_expect_gt(test_json_integer(finding(1, 2), "rank"), 1);
    TEST_CONTAINS(test_json_text(json_object_get(finding(1, 2), "file_systems"), "summary"),
                  "was not seen on ext4");
    TEST_CONTAINS(TEST_FAULTLINE("shrink", target, test_json_text(finding(1, 2), "schedule"), "-o",
                                 test_path("small.txt"))
                      .out,
                  "was not seen on ext4");
}
