/* From a target's `workload.vary`, through the profile, to the steps that are drawn. */
#include "mutator/mutations.h"
#include "nemesis/nemesis.h"
#include "proto/generate/baselines.h"
#include "proto/generate/workload.h"
#include "target/target.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum { SCHEDULES = 2000 };

#define WIDE                                                                       \
    "vary: {rate: 500, clients: 8, keys: 2000, requests: 1000, value_size: 1MiB, " \
    "empty_values: true}"

static struct fl_target *load(const char *workload, const char *key, struct fl_error *err) {
    const char *text = test_format(
        "version: 1\n"
        "nodes: {server: {count: 2, command: x, ports: {client: 1}}}\n"
        "workload: {kind: register, mix: {read: 1, write: 1}, %s}\n"
        "client:\n"
        "  protocol: line\n"
        "  port: client\n"
        "  operations: {read: {send: 'R %s', ok: '(?<value>.*)'}, write: {command: x}}\n",
        workload, key);
    return fl_target_load(test_write("target.yaml", text), NULL, 0, err);
}

/* With the target's profile, as it reads back from both forms. */
static struct fl_schedule schedule_for(const char *workload) {
    struct fl_error err = {0};
    struct fl_target *target = load(workload, "${key}", &err);
    cr_assert(target, "%s", err.message);
    struct fl_schedule made = {0}, decoded = {0};
    fl_nemesis_profile(target, &made.profile);
    struct fl_buffer wire = test_wire(&made);
    cr_assert_eq(fl_schedule_parse(wire.data, wire.size, &decoded, &err), 0, "%s", err.message);
    struct fl_schedule parsed = test_schedule(test_schedule_text(&decoded));
    cr_assert_arr_eq(parsed.profile.workload, made.profile.workload, sizeof made.profile.workload);
    fl_buffer_free(&wire);
    fl_schedule_free(&made);
    fl_schedule_free(&decoded);
    fl_target_free(target);
    return parsed;
}

struct census {
    int varied;                      /* Schedules. */
    int64_t most[FL_STEP_KINDS_END]; /* One more than the largest value, or 0. */
    int bursts, large_bursts;
};

static struct census take_census(const char *workload,
                                 void (*make)(const struct fl_generator *, uint32_t)) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    struct fl_schedule schedule = schedule_for(workload);
    struct census census = {0};
    for (int i = 0; i < SCHEDULES; i++) {
        schedule.steps.count = 0;
        make(&(struct fl_generator){&schedule, &schedule.profile, &rng}, 5000000);
        bool varied = false;
        FL_EACH (step, &schedule.steps) {
            struct fl_error err = {0};
            cr_assert(fl_step_check(step, &err) == 0, "%s", err.message);
            varied |= fl_kind_info(step->kind)->of_workload;
            census.most[step->kind] = FL_MAX(census.most[step->kind], step->value + 1);
            census.bursts += step->kind == FL_STEP_BURST;
            census.large_bursts += step->kind == FL_STEP_BURST && step->value >= 256;
        }
        census.varied += varied;
    }
    fl_schedule_free(&schedule);
    return census;
}

static void expect_up_to(const struct census *census, enum fl_kind kind, int64_t least,
                         int64_t most) {
    cr_expect(census->most[kind] > least && census->most[kind] <= most + 1,
              "%s went to %" PRId64 "; FL_SEED=%" PRIu64, fl_kind_info(kind)->name,
              census->most[kind] - 1, test_seed());
}

Test(workload_draw, random_schedules_are_sparse_and_reach_towards_the_limits) {
    struct census census = take_census(WIDE, fl_generate_random);
    cr_expect(census.varied > SCHEDULES / 6 && census.varied < SCHEDULES / 3);
    cr_expect_lt(census.large_bursts, census.bursts / 4);
    expect_up_to(&census, FL_STEP_RATE, 100, 500);
    expect_up_to(&census, FL_STEP_CLIENTS, 4, 8);
    expect_up_to(&census, FL_STEP_KEYS, 200, 2000);
    expect_up_to(&census, FL_STEP_BURST, 100, 1000);
    expect_up_to(&census, FL_STEP_VALUE_SIZE, 100000, 1 << 20);
    expect_up_to(&census, FL_STEP_REQUEST, 0, 0);
    expect_up_to(&census, FL_STEP_STEADY, 0, 0);
}

Test(workload_draw, without_a_declaration_nothing_goes_beyond_what_the_target_has) {
    struct census census = take_census("rate: 10", fl_generate_random);
    expect_up_to(&census, FL_STEP_RATE, 1, 10);
    expect_up_to(&census, FL_STEP_CLIENTS, 1, 2);
    expect_up_to(&census, FL_STEP_KEYS, 1, 3);
    expect_up_to(&census, FL_STEP_BURST, 1, 10);
    cr_expect(census.most[FL_STEP_VALUE_SIZE] == 0 && census.most[FL_STEP_REQUEST] == 0);
}

Test(workload_draw, jepsen_and_a_target_that_says_off_keep_a_steady_workload) {
    cr_expect_eq(take_census(WIDE, fl_generate_jepsen).varied, 0);
    cr_expect_eq(take_census("vary: off", fl_generate_random).varied, 0);
}

Test(workload_draw, mutations_add_and_change_such_steps_and_leave_legal_schedules) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    struct fl_schedule schedule = schedule_for(WIDE);
    fl_names_add(&schedule.profile.lists[FL_PROFILE_EVENTS], "fsync");
    static const struct fl_schedule none;
    const struct fl_mutant mutant = {.generator = {&schedule, &schedule.profile, &rng},
                                     .other = &none};
    struct fl_names used = {0};
    for (int round = 0; round < 2000; round++) {
        fl_names_intern(&used, fl_mutate(&mutant)->name);
        struct fl_buffer wire = test_wire(&schedule);
        fl_buffer_free(&wire);
    }
    cr_expect_geq(fl_names_find(&used, "insert-workload"), 0);
    cr_expect_geq(fl_names_find(&used, "revalue-workload"), 0);
    fl_names_free(&used);
    fl_schedule_free(&schedule);
}

Test(workload_draw, a_profile_with_any_limits_gives_legal_steps) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    struct fl_schedule schedule = schedule_for(WIDE);
    for (int round = 0; round < 2000; round++) {
        for (int limit = 0; limit < FL_WORKLOAD_LIMITS; limit++)
            schedule.profile.workload[limit] =
                (uint32_t)(fl_rng_next(&rng) >> 32 >> fl_rng_below(&rng, 40));
        schedule.steps.count = 0;
        fl_vary_workload(&(struct fl_generator){&schedule, &schedule.profile, &rng}, true);
        struct fl_buffer wire = test_wire(&schedule);
        fl_buffer_free(&wire);
    }
    fl_schedule_free(&schedule);
}

Test(workload_draw, a_bad_declaration_is_refused_with_its_place) {
    static const char *const rows[][2] = {
        {"vary: sometimes", "workload.vary"},
        {"vary: {size: 1}", "size"},
        {"vary: {rate: 0}", "workload.vary.rate"},
        {"vary: {value_size: 9MiB}", "the most is 8MiB"},
        {"vary: {value_size: 2MiB, total_size: 1MiB}", "less than `value_size`"},
        {"vary: {keys: 2}", "does not use ${key}"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        struct fl_error err = {0};
        cr_assert_null(load(test_format("keys: 1, %s", rows[i][0]), "k", &err), "%s", rows[i][0]);
        TEST_CONTAINS(err.message, rows[i][1]);
    }
}
