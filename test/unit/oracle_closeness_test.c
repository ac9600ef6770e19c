/* The hits that guidance gives, read as a run would read it. */
#include "base/rng.h"
#include "oracle/assertions.h"
#include "oracle/closeness.h"
#include "test/support/scratch.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum { ALL = FL_CLOSENESS_LEVELS, WITHIN_1 = ALL - 9, WITHIN_8 = WITHIN_1 - 7 };

static struct fl_assertions assertions;
static struct fl_findings findings;

static void reset(void) {
    fl_assertions_free(&assertions);
    fl_findings_free(&findings);
    assertions = (struct fl_assertions){0};
    findings = (struct fl_findings){0};
}

TestSuite(oracle_closeness, .fini = reset);

/* With every key that the Antithesis SDKs write. */
static const char *guidance(const char *type, const char *name, bool maximize, const char *data) {
    return test_format(
        "{\"antithesis_guidance\":{\"guidance_data\":%s,\"location\":{\"class\":\"kv\","
        "\"function\":\"apply\",\"file\":\"kv.go\",\"begin_line\":12,\"begin_column\":0},"
        "\"guidance_type\":\"%s\",\"message\":\"%s\",\"id\":\"%s\",\"maximize\":%s,\"hit\":true}}"
        "\n",
        data, type, name, name, maximize ? "true" : "false");
}

static const char *numeric(const char *name, bool maximize, const char *left, const char *right) {
    return guidance("numeric", name, maximize,
                    test_format("{\"left\":%s,\"right\":%s}", left, right));
}

static void write_text(const char *text) {
    fl_assertions_input(&assertions, &findings, &(struct fl_channel_write){.where = "on n1"}, text,
                        strlen(text));
}

static size_t hits_alone(const char *line) {
    reset();
    write_text(line);
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_PASS, "%s", line);
    cr_expect_eq(assertions.seen.count, 0, "%s", line);
    return assertions.hits.count;
}

Test(oracle_closeness, levels_are_exact_nearby_and_logarithmic_far_away) {
    static const struct {
        const char *low, *high;
        size_t levels;
    } cases[] = {
        {"11", "10", ALL},
        {"10", "10", ALL},
        {"0", "1e-300", ALL - 1},
        {"0.5", "0.75", WITHIN_1 + 2},
        {"9", "10", WITHIN_1},
        {"8.5", "10", WITHIN_1 - 1},
        {"-1", "2", WITHIN_1 - 2},
        {"2", "10", WITHIN_8},
        {"1", "10", WITHIN_8 - 1},
        {"0", "16", WITHIN_8 - 1},
        {"0", "17", WITHIN_8 - 2},
        {"0", "1099511627776", 1},
        {"0", "1099511627777", 0},
        {"18446744073709551614", "18446744073709551615", WITHIN_1},
        {"-9223372036854775808", "-9223372036854775807", WITHIN_1},
        {"-9223372036854775808", "9223372036854775807", 0},
        {"18446744073709551615", "-1", ALL},
        {"-1.7e308", "1.7e308", 0},
        {"0", "Infinity", 0},
        {"inf", "0", ALL},
        {"inf", "inf", 0},
        {"NaN", "0", 0},
        {"0", "-nan", 0},
        {"null", "0", 0},
        {"\"\"", "0", 0},
        {"\"1st\"", "0", 0},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        const char *low = cases[i].low, *high = cases[i].high;
        cr_expect_eq(hits_alone(numeric("m", true, low, high)), cases[i].levels, "%s to %s", low,
                     high);
        cr_expect_eq(hits_alone(numeric("m", false, high, low)), cases[i].levels, "%s to %s", high,
                     low);
    }
}

Test(oracle_closeness, booleans_count_the_conditions_that_have_yet_to_change) {
    const char *data = "{\"a\":true,\"b\":true,\"c\":false}";
    cr_expect_eq(hits_alone(guidance("boolean", "m", true, data)), WITHIN_1);
    cr_expect_eq(hits_alone(guidance("boolean", "m", false, data)), WITHIN_1 - 1);
    cr_expect_eq(hits_alone(guidance("boolean", "m", true, "{\"a\":true}")), ALL);
}

Test(oracle_closeness, other_guidance_is_ignored) {
    static const char not_hit[] =
        "{\"antithesis_guidance\":{\"guidance_type\":\"numeric\",\"message\":\"m\",\"hit\":false,"
        "\"maximize\":true,\"guidance_data\":{\"left\":0,\"right\":0}}}\n";
    const char *const lines[] = {
        not_hit,
        "{\"antithesis_guidance\":7}\n",
        "{\"antithesis_guidance\":{\n",
        guidance("json", "m", true, "{\"left\":0,\"right\":0}"),
        guidance("numeric", "m", true, "{\"left\":0}"),
        guidance("boolean", "m", true, "{\"a\":1}"),
        guidance("boolean", "m", true, "null"),
    };
    for (size_t i = 0; i < FL_COUNT(lines); i++)
        cr_expect_eq(hits_alone(lines[i]), 0, "%s", lines[i]);
}

Test(oracle_closeness, each_name_direction_and_level_has_its_own_feature) {
    write_text(numeric("a", true, "0", "0"));
    write_text(numeric("a", false, "0", "0"));
    write_text(numeric("b", true, "0", "0"));
    cr_assert_eq(assertions.hits.count, (size_t)3 * ALL);
    FL_EACH (hit, &assertions.hits)
        for (const struct fl_hit *earlier = assertions.hits.items; earlier < hit; earlier++)
            if (earlier->feature == hit->feature)
                cr_assert_fail("hit %td repeats a feature", hit - assertions.hits.items);
}

Test(oracle_closeness, names_past_the_limit_get_no_hits) {
    for (int i = 0; i <= FL_ASSERTIONS_MAX; i++)
        write_text(numeric(test_format("%d", i), true, "0", "1e12"));
    cr_expect_eq(assertions.hits.count, FL_ASSERTIONS_MAX);
    write_text(numeric("0", true, "0", "5e11"));
    cr_expect_eq(assertions.hits.count, FL_ASSERTIONS_MAX + 1);
}

/* The levels of the manual, in integers. */
static size_t levels_of(uint64_t distance) {
    size_t levels = distance == 0 ? 9 : 0;
    for (uint64_t bound = 1; bound <= 8; bound++)
        levels += distance <= bound;
    for (int power = 4; power <= 40; power++)
        levels += distance <= UINT64_C(1) << power;
    return levels;
}

static void write_in_pieces(struct fl_rng *rng, const struct fl_channel_write *from,
                            const char *text) {
    for (size_t left = strlen(text), size; left > 0; left -= size, text += size) {
        size = fl_rng_between(rng, 1, left);
        fl_assertions_input(&assertions, &findings, from, text, size);
    }
}

Test(oracle_closeness, hits_follow_the_smallest_distance_so_far) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    uint64_t features[ALL];
    cr_assert_eq(hits_alone(numeric("m", true, "0", "0")), ALL);
    for (size_t level = 0; level < ALL; level++)
        features[level] = assertions.hits.items[level].feature;

    for (int round = 0; round < 200; round++) {
        reset();
        size_t known = 0;
        for (size_t step = 0; step < 10; step++) {
            uint64_t distance = fl_rng_next(&rng);
            distance >>= fl_rng_between(&rng, 1, 63);
            uint64_t left = fl_rng_below(&rng, UINT64_MAX - distance);
            struct fl_channel_write from = {(int)fl_rng_below(&rng, 3), (int64_t)step, 2 * step,
                                            "on n1"};
            write_in_pieces(&rng, &from,
                            numeric("m", true, test_format("%" PRIu64, left),
                                    test_format("%" PRIu64, left + distance)));
            bool right = assertions.hits.count == FL_MAX(known, levels_of(distance));
            for (; right && known < assertions.hits.count; known++) {
                const struct fl_hit *hit = &assertions.hits.items[known];
                right = hit->feature == features[known] && hit->machine == from.machine &&
                        hit->time == from.time && hit->events == from.events;
            }
            cr_assert(right, "round %d; rerun with FL_SEED=%" PRIu64, round, test_seed());
        }
    }
}

Test(oracle_closeness, damaged_guidance_changes_no_verdict_and_hides_no_failure) {
    static const char bytes[] = "\"\\{}[],:-.e019 \nNI\xff";
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (int round = 0; round < 1000; round++) {
        reset();
        char *line =
            test_own(fl_strdup(round % 2 ? numeric("m", true, "-1.5e3", "18446744073709551615")
                                         : guidance("boolean", "m", false, "{\"a\":true}")));
        for (uint64_t changes = fl_rng_between(&rng, 1, 3); changes > 0; changes--) {
            size_t at = fl_rng_below(&rng, strlen(line) - 1);
            line[at] = bytes[fl_rng_below(&rng, sizeof bytes - 1)];
        }
        write_in_pieces(&rng, &(struct fl_channel_write){.where = "on n1"}, line);
        bool quiet = findings.verdict.outcome == FL_OUTCOME_PASS && assertions.seen.count == 0;
        write_text("{\"antithesis_assert\":{\"assert_type\":\"always\",\"message\":\"m\","
                   "\"hit\":true,\"condition\":false}}\n");
        cr_assert(quiet && fl_findings_any(&findings), "%s; rerun with FL_SEED=%" PRIu64, line,
                  test_seed());
    }
}
