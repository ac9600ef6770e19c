#include "oracle/assertions.h"
#include "test/support/command.h"
#include "test/support/scratch.h"

#include <criterion/criterion.h>
#include <xxhash.h>

static struct fl_assertions assertions;
static struct fl_findings findings;
static const struct fl_channel_write from = {
    .machine = 1, .time = 5, .events = 7, .where = "on n2"};

static void clean_up(void) {
    fl_assertions_free(&assertions);
    fl_findings_free(&findings);
}

TestSuite(oracle_assertions, .fini = clean_up);

/* With every key that the Antithesis SDKs write, and no newline. */
static const char *record(const char *type, bool must_hit, bool hit, bool condition,
                          const char *details) {
    return test_format(
        "{\"antithesis_assert\": {\"location\": {\"class\": \"kv\", \"function\": \"apply\", "
        "\"file\": \"kv.go\", \"begin_line\": 12, \"begin_column\": 0}, \"details\": %s, "
        "\"assert_type\": \"%s\", \"display_type\": \"Any\", \"message\": \"in order\", "
        "\"id\": \"in order\", \"hit\": %s, \"must_hit\": %s, \"condition\": %s}}",
        details, type, hit ? "true" : "false", must_hit ? "true" : "false",
        condition ? "true" : "false");
}

static void write_line(const char *text) {
    const char *line = test_format("%s\n", text);
    for (size_t at = 0; line[at]; at++)
        fl_assertions_input(&assertions, &findings, &from, line + at, 1);
}

Test(oracle_assertions, declarations_and_true_conditions_are_quiet) {
    write_line("{\"antithesis_sdk\": {\"language\": {\"name\": \"Go\"}}}");
    write_line(record("always", true, false, false, "null"));
    write_line(record("always", true, true, true, "null"));
    write_line(record("reachability", false, false, false, "{}"));
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_PASS);
    cr_assert_eq(assertions.seen.count, 2);
    cr_expect(assertions.seen.items[0].wanted && assertions.seen.items[0].reached);
    cr_expect_str_eq(assertions.seen.items[1].kind, "unreachable");
    cr_expect_not(assertions.seen.items[1].wanted);
}

Test(oracle_assertions, sometimes_is_reached_only_when_true) {
    write_line(record("sometimes", true, true, false, "null"));
    cr_expect_not(assertions.seen.items[0].reached);
    write_line(record("sometimes", true, true, true, "null"));
    cr_expect(assertions.seen.items[0].reached);
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_PASS);
}

Test(oracle_assertions, a_false_always_is_a_finding_whatever_its_details) {
    write_line(
        record("always", false, true, false,
               "{\"id\": 18446744073709551615, \"a\": NaN, \"b\": -Infinity, \"c\": \"\\\"N\"}"));
    cr_expect_str_eq(findings.verdict.signature, "always:in order");
    cr_expect(strstr(findings.verdict.message, "on n2.\n  in apply at kv.go:12"));
    cr_expect(strstr(findings.verdict.message, "{\"id\": \"18446744073709551615\", \"a\": \"NaN\", "
                                               "\"b\": \"-Infinity\", \"c\": \"\\\"N\"}"));
}

Test(oracle_assertions, details_may_hold_the_floats_of_any_language) {
    write_line(record("always", true, true, false,
                      "{\"a\": -nan, \"b\": inf, \"c\": 1e999, \"d\": 25000000000000000e-17}"));
    TEST_CONTAINS(findings.verdict.message,
                  "{\"a\": \"-nan\", \"b\": \"inf\", \"c\": \"1e999\", \"d\": 0.25}");
}

Test(oracle_assertions, only_the_first_reaching_is_a_hit) {
    write_line(record("always", true, false, false, "null"));
    write_line(record("sometimes", true, true, false, "null"));
    cr_assert_eq(assertions.hits.count, 0);
    for (int i = 0; i < 2; i++) {
        write_line(record("always", true, true, true, "null"));
        write_line(record("sometimes", true, true, true, "null"));
    }
    cr_assert_eq(assertions.hits.count, 2);
    const struct fl_hit *hits = assertions.hits.items;
    cr_expect_eq(hits[0].feature, XXH3_64bits_withSeed("in order", 8, 'a'));
    cr_expect_eq(hits[1].feature, XXH3_64bits_withSeed("in order", 8, 's'));
    cr_expect(hits[1].machine == 1 && hits[1].time == 5 && hits[1].events == 7);
}

Test(oracle_assertions, two_records_may_share_a_line) {
    write_line(test_format("%s%s", record("reachability", true, true, true, "null"),
                           record("reachability", false, true, false, "null")));
    cr_expect_str_eq(findings.verdict.signature, "unreachable:in order");
}

Test(oracle_assertions, an_unreadable_record_keeps_the_run_from_passing) {
    write_line(test_format("%.200s", record("always", true, true, false, "null")));
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_INCONCLUSIVE);
}

Test(oracle_assertions, the_half_line_of_a_dead_machine_is_dropped) {
    fl_assertions_input(&assertions, &findings, &from, "{\"antithesis_assert\": {", 23);
    fl_assertions_cut(&assertions, 1);
    write_line(record("always", true, true, true, "null"));
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_PASS);
}

Test(oracle_assertions, a_whole_record_counts_without_its_newline) {
    const char *last = record("always", true, true, false, "{}");
    fl_assertions_input(&assertions, &findings, &from, last, strlen(last));
    cr_expect_str_eq(findings.verdict.signature, "always:in order");
}
