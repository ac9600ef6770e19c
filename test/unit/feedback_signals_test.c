/* The signals `states` and `orders`, and the moments of their features. */
#include "test/unit/feedback_fixture.h"

#include <criterion/criterion.h>

static void start(void) {
    start_timeline("messages: {peer: line}\n"
                   "events: {patterns: {won: won, x: ^x, y: ^y, z: ^z, term: '^term(?<n>\\d+)'}}\n"
                   "roles: {leader: log:won}\n");
}

TestSuite(signals, .init = start, .fini = end_timeline);

static struct fl_features features_of(const char *signal, const char *script) {
    play(script, (const int[]){N1, N2, N3});
    return collect(signal);
}

static bool is_new(const char *signal, const char *script, const char *known) {
    return has_more(features_of(signal, script), features_of(signal, known));
}

Test(signals, none_cares_which_node_plays_which_part) {
    static const char script[] = "1term1 2term1 3term1 1won 1>2 2term2 3x 2y 3>1 1k 2z 2>3 3won";
    struct fl_features first = features_of("states,orders", script);
    play(script, (const int[]){N3, N1, N2});
    struct fl_features second = collect("states,orders");
    cr_expect(first.count > 0 && !has_more(first, second) && !has_more(second, first));
}

Test(signals, states_tell_how_replicas_lag_and_not_how_far_all_have_come) {
#define LEVEL "1term1 2term1 3term1 ! "
    cr_expect(is_new("states", LEVEL "1term2", LEVEL "1term1"));
    cr_expect(is_new("states", LEVEL "1term9", LEVEL "1term3"), "far is not near");
    cr_expect_not(is_new("states", LEVEL "1term9", LEVEL "1term7"));
    cr_expect_not(is_new("states", "1term31 2term31 3term31 ! 1term32", LEVEL "1term2"));
    cr_expect(is_new("states", LEVEL "1won 2term2", LEVEL "1won 1term2"), "it matters who lags");
    cr_expect(is_new("states", LEVEL "1term2 1term1", LEVEL "1term2 1term2"), "a stale number");
}

Test(signals, states_take_counters_from_log_lines_if_no_field_is_declared) {
#define LOGGED "1index=1 2index=1 3index=1 ! 1index=1 2index=1 3index=1 "
    cr_expect(is_new("states", LOGGED "1index=2", LOGGED "1index=1"));
    cr_expect_not(is_new("states", LOGGED "1index=9", LOGGED "1index=8"));
}

Test(signals, orders_pair_only_unusual_events_in_one_causal_past) {
    cr_expect(is_new("orders", "1y 1x", "1x 1y"));
    cr_expect_not(is_new("orders", "2y 1x", "1x 2y"));
    cr_expect(is_new("orders", "1x 1>2 2y", "1x 3>2 2y"));
    cr_expect_not(is_new("orders", "1x 1y 1x", "1x 1y"), "the second x is routine");
    cr_expect(is_new("orders", "1x 1y . . . 1x", "1x 1y"), "until a while has passed");
}

static struct fl_rare_moment last_moment(const char *script) {
    play(script, (const int[]){N1, N2, N3});
    struct fl_coverage coverage = coverage_under("states,orders");
    cr_assert_gt(coverage.moments.count, 0);
    struct fl_rare_moment moment = coverage.moments.items[coverage.moments.count - 1];
    fl_coverage_free(&coverage);
    return moment;
}

Test(signals, a_moment_is_where_a_feature_first_came_and_says_how_far_replicas_disagreed) {
    struct fl_rare_moment moment = last_moment("2x . 2y 2y");
    cr_expect(moment.node == N2 && moment.time_us == 3000000 && moment.is_event);
    cr_expect_eq(moment.event, event_count() - 2);
    cr_expect_eq(last_moment(LEVEL "1x 1y").disagreement, 0);
    cr_expect_lt(last_moment(LEVEL "1term2").disagreement,
                 last_moment(LEVEL "1term9").disagreement);
}
