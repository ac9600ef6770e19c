#include "feedback/states.h"
#include "feedback/trigger_points.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"
#include "test/unit/feedback_fixture.h"

#include <criterion/criterion.h>

TestSuite(guides, .fini = end_timeline);

static const char sections[] =
    "messages: {peer: line}\n"
    "events: {patterns: {won: won, x: ^x, y: ^y, z: ^z, term: '^term(?<n>.)'},\n"
    "  ignore: line:noise}\n"
    "roles: {leader: log:won}\n";

static struct fl_features features_of(const char *script) {
    play(script, (const int[]){N1, N2, N3});
    return collect("hb");
}

static bool is_new(const char *script, const char *known) {
    return has_more(features_of(script), features_of(known));
}

Test(guides, hb_does_not_care_which_node_plays_which_part) {
    static const char script[] = "1won 1>2 3x 2y 3>1 1k 2z 2>3 3won";
    start_timeline(sections);
    struct fl_features first = features_of(script);
    play(script, (const int[]){N3, N1, N2});
    struct fl_features second = collect("hb");
    cr_expect(first.count > 0 && !has_more(first, second) && !has_more(second, first));
}

Test(guides, hb_rewards_a_new_causal_order) {
    start_timeline(sections);
    cr_expect(is_new("1y 1x", "1x 1y"));
    cr_expect(is_new("1x 1>2 2y", "1x 1>3 2y"), "a message orders events of two nodes");
    cr_expect(is_new("1x 1>2 2>3 3y", "1x 2>3 1>2 3y"), "and so does a chain of them");
    cr_expect(is_new("1other 1x", "1x 1other"), "any line pairs with a declared one");
    cr_expect(is_new("1won 2won 1k", "1won 2won 3k"), "a fault goes with its victim's role");
}

Test(guides, hb_does_not_reward_mere_timing_or_noise) {
    start_timeline(sections);
    cr_expect_not(is_new("2y 1x", "1x 2y"));
    cr_expect_not(is_new("1x . . 1y", "1x 1y"));
    cr_expect_not(is_new("1some 1other", "1other 1some"), "undeclared lines make no pairs");
    cr_expect_not(is_new("1k 1x", "1x 1k"), "nor do faults");
    cr_expect_not(is_new("1x 1noise 1y", "1x 1y"));
    cr_expect_not(is_new("1z ! 1x 1y", "1x 1y"), "boot is the same in every run");
}

Test(guides, random_has_no_features) {
    start_timeline(sections);
    size_t count = features_of("1x 1y").count;
    cr_expect_eq(collect("random").count, 0);
    cr_expect_eq(collect("random, HB,hb").count, count);
}

Test(guides, per_node_summaries_ignore_what_messages_order) {
    start_timeline(sections);
    play("1x 1>2 2y", (const int[]){N1, N2, N3});
    struct fl_features merged = collect("hb"), per_node = collect("hb,summary=node");
    cr_expect(has_more(merged, per_node) && !has_more(per_node, merged));
    play("1>2 1x 2y", (const int[]){N1, N2, N3});
    cr_expect(has_more(merged, collect("hb")));
}

Test(guides, settings_go_with_the_names) {
    struct fl_guides guides;
    struct fl_error err = {0};
    const char *text = "Window = 250ms, adaptive ,threshold=.5,summary=NODE,temperature=2";
    cr_assert_eq(fl_guides_parse(text, &guides, &err), 0, "%s", err.message);
    cr_expect(fl_guides_with(guides.set, FL_GUIDE_IS_LIVE) && !fl_guides_blind(guides.set) &&
              guides.per_node);
    cr_expect(guides.window_us == 250000 && guides.threshold == 0.5 && guides.temperature == 2);
    cr_assert_eq(fl_guides_parse("jepsen,interval=1s", &guides, &err), 0, "%s", err.message);
    cr_expect(fl_guides_blind(guides.set) && guides.interval_us == 1000000);
}

Test(guides, a_baseline_makes_the_schedules_unless_it_gives_way) {
    static const struct {
        const char *text;
        enum fl_guide baseline;
    } cases[] = {{"random", FL_GUIDE_RANDOM},        {"hb,random", FL_GUIDE_COUNT},
                 {"hb,jepsen", FL_GUIDE_JEPSEN},     {"random,pct", FL_GUIDE_PCT},
                 {"random,uniform", FL_GUIDE_COUNT}, {"model", FL_GUIDE_COUNT},
                 {"random,code", FL_GUIDE_RANDOM},   {"code", FL_GUIDE_COUNT}};
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        struct fl_guides guides;
        struct fl_error err = {0};
        cr_assert_eq(fl_guides_parse(cases[i].text, &guides, &err), 0, "%s", err.message);
        cr_expect_eq(fl_guides_baseline(guides.set), cases[i].baseline, "%s", cases[i].text);
    }
}

Test(guides, mistakes_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"pct,depth=0", "the guide's depth: '0' is no whole number from 1 to 100"},
        {"h", "unknown guide 'h'"},
        {"hb,", "unknown guide ''"},
        {"hb,windw=1s", "no setting 'windw'"},
        {"window=1", "the guide's window: "},
        {"interval=1ms", "below 10ms"},
        {"threshold=1", "no number from 0 to 0.99"},
        {"temperature=nan", "no number"},
        {"temperature=", "no number"},
        {"branches=1.5", "no number from 0 to 1"},
        {"summary=all", "neither"},
        {"adaptive,jepsen", "in their own way"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        struct fl_guides guides;
        struct fl_error err = {0};
        cr_expect_eq(fl_guides_parse(cases[i][0], &guides, &err), -1, "%s", cases[i][0]);
        TEST_CONTAINS(err.message, cases[i][1]);
    }
}

Test(guides, any_text_is_guides_or_an_error) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (int round = 0; round < 5000; round++) {
        struct fl_buffer text = {0};
        fl_buffer_printf(&text, "adaptive,window=1s,threshold=0.7,summary=node,temperature=1");
        test_damage(&rng, &text);
        struct fl_guides guides;
        struct fl_error err = {0};
        if (fl_guides_parse(text.data, &guides, &err) == 0)
            cr_assert(guides.set && guides.threshold < 1 && guides.temperature > 0, "%s",
                      text.data);
        else
            cr_assert(err.message[0], "%s", text.data);
        fl_buffer_free(&text);
    }
}

Test(guides, windows_that_are_alike_are_one_state_whoever_plays_the_parts) {
    start_timeline(sections);
    play("1x 1y . 2x 2y . 3y 3x . 1x 1y", (const int[]){N1, N2, N3});
    struct fl_coverage coverage = coverage_under("random");
    cr_expect_eq(coverage.windows.count, 4);
    cr_expect_eq(coverage.state_count, 2);
    fl_coverage_free(&coverage);
}

Test(guides, windows_are_the_same_during_a_run_as_after_it) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    start_timeline(sections);
    play("", (const int[]){N1, N2, N3});
    int64_t origin = now;
    const struct fl_state_rule rule = {.window_us = 100000};
    struct fl_windower *windower = fl_windower_create(timeline, rule);
    struct fl_windows during = {0}, after = {0};
    for (int i = 0; i < 300; i++) {
        now += (int64_t)fl_rng_below(&rng, 20 * FL_MS);
        print_text((int)fl_rng_below(&rng, 3), test_format("%c\n", "xyzq"[fl_rng_below(&rng, 4)]));
        fl_windower_advance(windower, (now - origin) / FL_US, &during);
        cr_assert_eq((int64_t)during.count, (now - origin) / FL_US / rule.window_us);
    }
    fl_windows_of(timeline, rule, &after);
    cr_assert_eq(after.count, during.count + 1);
    cr_expect_arr_eq(after.items, during.items, during.count * sizeof *during.items);
    fl_windower_destroy(windower);
    free(during.items);
    free(after.items);
}

static struct fl_trigger_point last_point(const char *script, const int nodes[3]) {
    play(script, nodes);
    struct fl_trigger_points points = {0};
    fl_trigger_points_of(timeline, &points);
    cr_assert_gt(points.count, 0);
    struct fl_trigger_point point = points.items[points.count - 1];
    free(points.items);
    return point;
}

static uint64_t last_kind(const char *script) {
    return last_point(script, (const int[]){N1, N2, N3}).kind;
}

Test(guides, points_differ_by_circumstance_and_not_by_node) {
    start_timeline(sections);
    cr_expect_eq(last_kind("1>2 2x"), last_point("1>2 2x", (const int[]){N3, N1, N2}).kind);
    cr_expect_neq(last_kind("1>2 2x"), last_kind("2x"), "what the node is busy with");
    cr_expect_eq(last_kind("1>2 . 2x"), last_kind("2x"), "which does not last");
    cr_expect_neq(last_kind("1won 1x"), last_kind("1x"), "its role");
    cr_expect_neq(last_kind("1term5 1term4"), last_kind("1term5 1term5"), "a stale number");
    cr_expect_eq(last_kind("1term5 1term4"), last_kind("1term9 1term2"));
    cr_expect_eq(last_kind("1x 1other 1k"), last_kind("1x"),
                 "lines and faults are no trigger points");
}

Test(guides, a_point_says_how_a_trigger_finds_it_and_whose_message_led_to_it) {
    start_timeline(sections);
    play("2term1 . 1term2 2term2 3>2 2term1", (const int[]){N1, N2, N3});
    size_t last = event_count() - 1;
    struct fl_trigger_point point;
    cr_assert(fl_trigger_point_describe(timeline, last - 4, last, 1, &point));
    cr_expect_str_eq(point.class_name, "log:term");
    cr_expect(point.node == N2 && point.peer == N3 && point.count == 2 && point.time_us == 3000000);
    cr_expect_eq(last_point("3>2 . 2x", (const int[]){N1, N2, N3}).peer, -1);
}
