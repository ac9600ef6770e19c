/* A kept schedule records its trace, and a replay that differs says so, and why. */
#include "sim/sim.h"
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>
#include <string.h>

#define TRACE_CHANGED "the trace has changed from "

/* The node runs the script, which may print, and fails after 2 s. */
static const char *target_with(const char *script, const char *more) {
    test_write("target/node.sh", test_format("%s\nsleep 2; exit 7\n", script));
    return test_write("target/target.yaml", test_format("version: 1\nnodes:\n  server:\n"
                                                        "    command: sh ${target}/node.sh\n%s",
                                                        more));
}

static const char *keep(const char *target) {
    const char *kept = test_path("kept.txt");
    const char *found = test_write("found.txt", "seed 4\n500ms pause n1\n700ms resume n1\n");
    TEST_STATUS(TEST_FAULTLINE("shrink", target, found, "-o", kept), 0);
    return kept;
}

static const char *changes(const char *target, const char *kept) {
    return test_outcome_key(TEST_OUTCOME(target, kept), "changes");
}

static void edit(const char *path, const char *expression) {
    TEST_STATUS(TEST_RUN("sed", "-i", expression, path), 0);
}

static void spoil_trace(const char *kept) {
    edit(kept, "s/^origin trace=.*/origin trace=0000000000000000/");
}

/* The sentences after the one on the trace, which must come first and name no doubt. */
static const char *causes(const char *target, const char *kept) {
    const char *all = changes(target, kept);
    cr_assert_eq(strstr(all, TRACE_CHANGED), all + 2, "%s", all);
    cr_assert_null(strstr(all, "no cause"), "%s", all);
    return strstr(all, "\",") + 2;
}

static void expect_recorded_trace(const char *target, const char *kept) {
    struct test_outcome outcome = TEST_OUTCOME(target, kept);
    const char *text = TEST_STATUS(TEST_FAULTLINE("show", kept), 0).out;
    TEST_CONTAINS(text, test_format("origin trace=%s", outcome.trace_hash));
    cr_expect_str_eq(test_outcome_key(outcome, "changes"), "[]");
    const char *spoilt = test_write("spoilt.txt", text);
    spoil_trace(spoilt);
    TEST_CONTAINS(changes(target, spoilt), TRACE_CHANGED);
}

Test(origin, a_shrunk_schedule_records_its_own_trace) {
    const char *target = target_with("", "");
    const char *kept = keep(target);
    cr_expect_null(strstr(test_read(kept, NULL), "pause"));
    expect_recorded_trace(target, kept);
}

Test(origin, the_findings_of_a_campaign_record_their_traces) {
    const char *out = test_path("out");
    TEST_STATUS(
        TEST_FAULTLINE("fuzz", "libraft", "-o", out, "--seed", "1", "--runs", "60", "--no-shrink"),
        1);
    struct test_paths found = test_glob(test_path("out/findings/*"));
    cr_assert_gt(found.count, 0);
    for (size_t i = 0; i < found.count; i++)
        expect_recorded_trace("libraft", found.items[i]);
}

Test(origin, an_edited_template_is_named_by_a_run_and_by_a_suite) {
    test_write("target/mode.tpl", "one\n");
    const char *target = target_with("cat mode", "    files: {mode: {from: mode.tpl}}\n");
    const char *kept = keep(target), *junit = test_path("junit.xml");
    test_write("target/mode.tpl", "two\n");
    cr_expect_str_eq(causes(target, kept), "\"the template mode.tpl has changed\"]");
    TEST_CONTAINS(TEST_FAULTLINE("run", target, kept).out, TRACE_CHANGED);
    TEST_CONTAINS(TEST_FAULTLINE("run", target, kept, "--junit", junit).out, TRACE_CHANGED);
    TEST_CONTAINS(TEST_CONTAINS(test_read(junit, NULL), TRACE_CHANGED), "mode.tpl has changed");
}

Test(origin, a_file_that_changes_goes_or_comes_is_named) {
    const char *target = target_with("cd /faultline/target; cat ../beside extra 2>/dev/null", "");
    const char *beside = test_write("beside", "one\n"), *kept = keep(target);
    const char *extra = test_write("target/extra", "new\n");
    cr_expect_str_eq(causes(target, kept),
                     "\"the nodes have begun to use /faultline/target/extra\"]");
    cr_assert_eq(remove(extra), 0);
    test_write("beside", "two\n");
    cr_expect_str_eq(causes(target, kept), "\"/faultline/target-up/beside has changed\"]");
    cr_assert_eq(remove(beside), 0);
    cr_expect_str_eq(causes(target, kept), "\"/faultline/target-up/beside is missing\"]");
}

Test(origin, a_file_that_the_run_no_longer_reaches_is_no_cause) {
    const char *target = target_with("cd /faultline/target; cat $(cat choice)", "");
    test_write("target/choice", "../beside");
    test_write("beside", "one\n");
    const char *kept = keep(target);
    test_write("target/choice", "/dev/null");
    cr_expect_str_eq(causes(target, kept), "\"/faultline/target/choice has changed\"]");
}

Test(origin, a_library_a_parameter_and_the_cpu_are_named) {
    const char *target = target_with("", "    env: {LD_PRELOAD: '${target}/library.so'}\n"
                                         "parameters: {word: old}\n");
    const char *library = test_path("target/library.so");
    TEST_STATUS(TEST_RUN("cp", "/lib/x86_64-linux-gnu/libm.so.6", library), 0);
    const char *kept = keep(target);
    TEST_STATUS(TEST_RUN("truncate", "-s", "+1", library), 0);
    edit(kept, "s/cpu=x86-64/&,NOVEL/");
    cr_expect_str_eq(test_outcome_key(TEST_OUTCOME(target, kept, "--set", "word=a=b"), "changes"),
                     "[\"the CPU differs; it lacks NOVEL\",\"the parameter word was 'old', and is "
                     "'a=b'\",\"/faultline/target/library.so has changed\"]");
}

Test(origin, an_edited_checker_is_named) {
    test_write("target/check.sh", "echo '{\"verdict\": \"pass\"}'\n");
    const char *target =
        target_with("", "oracles: {checker: {command: 'sh ${target}/check.sh'}}\n");
    const char *kept = keep(target);
    test_write("target/check.sh", "echo '{\"verdict\":\"pass\"}'\n");
    cr_expect_str_eq(changes(target, kept), "[\"/faultline/target/check.sh has changed\"]");
}

Test(origin, the_files_of_a_model_that_judges_are_recorded) {
    struct test_outcome outcome = TEST_OUTCOME(
        "raftkv", "targets/raftkv/findings/vote-not-saved.txt", "--set", "conformance=check");
    const char *origin = test_outcome_key(outcome, "origin");
    TEST_CONTAINS(TEST_CONTAINS(origin, "the model's file Raft.tla="), ".cfg=");
}

Test(origin, the_revision_and_the_kernel_are_named_only_if_the_trace_differs) {
    const char *target = target_with("", ""), *kept = keep(target);
    edit(kept, "s/^revision .*/revision 999/; s/^origin .*kernel=.*/origin kernel=2.6/");
    cr_expect_str_eq(changes(target, kept), "[]");
    spoil_trace(kept);
    cr_expect_str_eq(
        causes(target, kept),
        test_format("\"the simulation's revision was 999, and is %d\"]", FL_SIM_REVISION));
    edit(kept, "/^revision /d");
    TEST_CONTAINS(causes(target, kept), "the host's kernel was 2.6, and is ");
}

Test(origin, without_a_known_cause_it_says_so) {
    const char *target = target_with("", ""), *kept = keep(target);
    spoil_trace(kept);
    TEST_CONTAINS(changes(target, kept), "no cause is known, but it may be");
    edit(kept, "/^origin \\(trace\\|steps\\)=/b; /^origin/d");
    TEST_CONTAINS(changes(target, kept), "no cause is known, as the schedule does not record");
}

Test(origin, another_run_than_the_kept_one_is_not_held_to_its_trace) {
    const char *target = target_with("", ""), *kept = keep(target);
    const char *text = test_read(kept, NULL);
    static const char *const additions[] = {"500ms pause n1\n", "set run.duration=9s\n"};
    for (size_t i = 0; i < FL_COUNT(additions); i++)
        cr_expect_str_eq(
            changes(target, test_write("edited.txt", test_format("%s%s", text, additions[i]))),
            "[]");
    struct test_outcome stopped =
        TEST_OUTCOME(target, kept, "--until", "500ms", "--keep", test_path("stopped"));
    cr_expect_str_eq(test_outcome_key(stopped, "changes"), "[]");
    cr_expect_null(strstr(TEST_FAULTLINE("run", target, kept, "--around", "5").out, "Since"));
}
