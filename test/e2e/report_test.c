/* What `faultline report` puts into a page. test/browser checks what a browser makes of that. */
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

enum { DELAY, MACHINE, CLASS, PEER, LINK, SIZE, TEXT, FIELDS, COLUMNS };

#define REPORT(...) TEST_FAULTLINE("report", __VA_ARGS__, "-o", test_path("my page.html"))
#define STALE_READ "targets/raftkv/findings/lease-too-long.txt"

static const char *page(void) {
    return test_read(test_path("my page.html"), NULL);
}

static json_t *block(const char *name) {
    const char *mark = test_format("id=\"%s-data\">", name);
    const char *start = strstr(TEST_CONTAINS(page(), mark), mark) + strlen(mark);
    return (json_t *)test_json(test_format("%.*s", (int)strcspn(start, "<"), start));
}

static int64_t cell(const json_t *trace, size_t event, size_t column) {
    return json_integer_value(
        json_array_get(json_object_get(trace, "rows"), event * COLUMNS + column));
}

static json_t *looked_up(const json_t *trace, const char *table, int64_t index) {
    return json_array_get(json_object_get(json_object_get(trace, "tables"), table), (size_t)index);
}

Test(report, holds_the_same_run_as_a_replay_keeps) {
    struct test_outcome outcome = TEST_OUTCOME("raftkv", STALE_READ, "--keep", test_path("kept"));
    TEST_CONTAINS(TEST_STATUS(REPORT("raftkv", STALE_READ), 0).out, outcome.signature);
    const json_t *run = block("run"), *trace = block("trace");
    cr_expect_str_eq(test_json_text(run, "trace_hash"), outcome.trace_hash);
    cr_expect_str_eq(test_json_text(run, "message"), outcome.message);
    cr_expect_geq(json_array_size(json_object_get(run, "culprits")), 2);

    size_t count = 0;
    int64_t time = 0;
    char *rest = (char *)test_read(test_path("kept/events.jsonl"), NULL);
    for (const char *line; *(line = strsep(&rest, "\n")); count++) {
        const json_t *event = test_json(line), *cause = json_object_get(event, "cause");
        time += cell(trace, count, DELAY);
        cr_assert_eq(time, test_json_integer(event, "time"));
        cr_assert_str_eq(
            test_json_text(looked_up(trace, "classes", cell(trace, count, CLASS)), "name"),
            test_json_text(event, "class"));
        cr_assert_str_eq(json_string_value(looked_up(trace, "texts", cell(trace, count, TEXT))),
                         test_json_text(event, "text"));
        cr_assert(!cause || (int64_t)count - cell(trace, count, LINK) == json_integer_value(cause));
    }
    cr_expect_gt(count, 100);
    cr_expect_eq(count * COLUMNS, json_array_size(json_object_get(trace, "rows")));
}

Test(report, is_the_same_each_time_and_its_schedule_replays) {
    TEST_STATUS(REPORT("raftkv", STALE_READ), 0);
    const char *first = page();
    TEST_STATUS(REPORT("raftkv", STALE_READ), 0);
    cr_expect(strcmp(first, page()) == 0);
    const char *saved = test_write("schedule.txt", test_json_text(block("run"), "schedule"));
    cr_expect_str_eq(TEST_OUTCOME("raftkv", saved).trace_hash,
                     test_json_text(block("run"), "trace_hash"));
}

Test(report, quotes_the_comment_that_a_schedule_begins_with) {
    const char *schedule =
        test_write("s.txt", "\xef\xbb\xbf\r\n# One\r\n#two.\r\nseed 1\r\n# Not this.\r\n");
    TEST_STATUS(REPORT(test_store_target("none", ""), schedule), 0);
    cr_expect_str_eq(test_json_text(block("run"), "remark"), "One two.");
}

/* Node 1 logs two ticks, and the model allows `most`. */
static const char *counter_target(int most, const char *more) {
    const char *spec =
        test_write("Counter.tla", test_format("---- MODULE Counter ----\n"
                                              "EXTENDS Naturals  VARIABLES n, m\n"
                                              "Init == n = 0 /\\ m = 0\n"
                                              "Tick == n < %d /\\ n' = n + 1 /\\ m' = m\n"
                                              "Broken == 1 \\div (1 - n)\n"
                                              "Next == Tick\n====",
                                              most));
    test_write("Counter.cfg", "INIT Init NEXT Next");
    return test_script_target(
        "[ $NODE = 2 ] || { sleep 2; echo tick; echo tick; }",
        test_format("events: {patterns: {Tick: ^tick}}\n"
                    "oracles: {invariants: {few: {event: 'log:Tick', at_most: 9}}}\n"
                    "model: {spec: %s, %s}",
                    spec, more));
}

Test(report, shows_the_model_without_changing_the_verdict) {
    const char *target = counter_target(2, "conformance: off, abstraction: Broken");
    TEST_STATUS(REPORT(target, test_write("s.txt", "seed 1\n")), 0);
    struct test_outcome run = {.json = block("run")};
    cr_expect_str_eq(test_json_text(run.json, "verdict"), TEST_PASS(TEST_OUTCOME(target)).verdict);
    TEST_CONTAINS(test_outcome_key(run, "model_steps"), "\"changed\":{\"n\":\"1\",\"m\":\"0\"}");
    TEST_CONTAINS(test_outcome_key(run, "model_steps"), "\"changed\":{\"n\":\"2\"}");
}

Test(report, blames_the_step_that_the_model_refuses) {
    TEST_STATUS(REPORT(counter_target(1, "conformance: check"), test_write("s.txt", "seed 1\n")),
                0);
    const json_t *run = block("run"),
                 *step = json_array_get(json_object_get(run, "model_steps"), 1);
    TEST_CONTAINS(test_json_text(step, "objection"), "n < 1");
    cr_expect_eq(json_integer_value(json_array_get(json_object_get(run, "culprits"), 0)),
                 test_json_integer(step, "event"));
}

Test(report, sums_up_a_campaign_whose_summary_leads_to_a_page) {
    const char *target = test_store_target("forget", ""), *out = test_path("my out");
    const char *text = TEST_STATUS(TEST_FAULTLINE("fuzz", target, "-o", out, "--seed", "1",
                                                  "--runs", "12", "--no-shrink"),
                                   1)
                           .out;
    TEST_STATUS(REPORT(out), 0);
    const json_t *status = block("status"), *campaign = block("campaign");
    const json_t *curve = json_object_get(status, "curve");
    const json_t *end = json_array_get(curve, json_array_size(curve) - 1);
    for (const char *const *key = TEST_LIST("runs", "seconds", "states", "blocks"); *key; key++)
        cr_expect_eq(test_json_integer(end, *key), test_json_integer(status, *key), "%s", *key);
    cr_expect_gt(
        test_json_integer(json_object_get(json_object_get(campaign, "faults"), "kill"), "applied"),
        0);

    const char *command = strstr(TEST_CONTAINS(text, "Report: "), "Report: ") + strlen("Report: ");
    command = test_format("%.*s", (int)strcspn(command, "\n"), command);
    TEST_STATUS(test_run((struct test_command){.argv = TEST_LIST("sh", "-c", command),
                                               .cwd = test_path("")}),
                0);
    TEST_CONTAINS(
        test_read(test_path("report.html"), NULL),
        test_json_text(json_array_get(json_object_get(status, "findings"), 0), "signature"));
}

Test(report, refuses_bad_input_and_leaves_no_page) {
    const char *target = test_store_target("none", ""), *schedule = test_write("s.txt", "seed 1\n");
    TEST_CONTAINS(TEST_STATUS(REPORT(target), 2).err, "not the folder of a campaign");
    TEST_CONTAINS(TEST_STATUS(REPORT(target, test_write("bad.txt", "1s kil n1\n")), 2).err,
                  "bad.txt");
    cr_expect_not(test_exists(test_path("my page.html")));
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("report", target, schedule, "-o", schedule), 2).err,
                  "its own input");
    cr_expect_str_eq(test_read(schedule, NULL), "seed 1\n");
    TEST_STATUS(TEST_FAULTLINE("report", target, schedule, "-o", test_path("no/such/page")), 2);
}
