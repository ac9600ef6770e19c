/* What an input earns by reaching new states of a model. */
#include "mutator/bonus.h"
#include "proto/generate/deliveries.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FAULTS                                                         \
    "profile nodes n1 n2 n3\nprofile faults kill isolate pause hold\n" \
    "profile duration 1s\nprofile at-once 3\n"
#define DELIVERIES FAULTS "profile links n1>n2,n3 n2>n1 n3>n1\nprofile pace 40 10ms 4 3\n"

enum { ROUNDS = 200, NEWS_US = 205000 };

static struct fl_shared_state shared;

static const char *text_until(const struct fl_schedule *schedule, uint32_t time_us) {
    struct fl_schedule start = *schedule; /* Borrows the rest. */
    while (start.steps.count > 0 && start.steps.items[start.steps.count - 1].time_us > time_us)
        start.steps.count--;
    return test_schedule_text(&start);
}

/* How many mutants branched off, and differ from their parent. */
static int count_branches(const char *profile) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    const struct fl_bonus bonus = {.states = 1, .times_us = {NEWS_US}};
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct fl_schedule schedule = test_schedule(profile);
        struct fl_mutant mutant = {{&schedule, &schedule.profile, &rng}, .shared = &shared};
        fl_generate_schedule(&mutant.generator);
        const char *start = text_until(&schedule, NEWS_US), *whole = test_schedule_text(&schedule);
        bool branched = fl_bonus_branch(&mutant, &bonus);
        bool changed = strcmp(test_schedule_text(&schedule), whole) != 0;
        cr_assert_str_eq(text_until(&schedule, NEWS_US), start, "FL_SEED=%" PRIu64, test_seed());
        cr_assert(branched || !changed, "FL_SEED=%" PRIu64, test_seed());
        count += changed;
        fl_schedule_free(&schedule);
    }
    return count;
}

Test(bonus, keeps_the_way_to_a_new_state_and_changes_the_rest) {
    cr_expect_gt(count_branches(FAULTS), ROUNDS / 4);
    cr_expect_gt(count_branches(DELIVERIES), ROUNDS / 4);
}

static int count_draws(enum fl_way way) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    int count = 0;
    for (int round = 0; round < 10 * ROUNDS; round++)
        count += fl_way_draw(&shared, &rng) == way;
    return count / 10;
}

Test(bonus, the_way_that_pays_is_drawn_most_and_only_under_the_model_guide) {
    shared = (struct fl_shared_state){.guides = 1U << FL_GUIDE_MODEL,
                                      .yields = {{30, 9}, {30, 9}, {30, 20}}};
    cr_expect_gt(count_draws(FL_WAY_AFRESH), ROUNDS / 2);
    cr_expect_gt(count_draws(FL_WAY_BRANCH), 0);
    shared.yields[FL_WAY_AFRESH].states = 0;
    shared.yields[FL_WAY_BRANCH].runs = 10;
    cr_expect_gt(count_draws(FL_WAY_BRANCH), ROUNDS / 2);
    shared.only_swaps = true;
    cr_expect_eq(count_draws(FL_WAY_MUTATE), ROUNDS);
    shared.only_swaps = false;
    shared.guides = 1U << FL_GUIDE_HB;
    cr_expect_eq(count_draws(FL_WAY_MUTATE), ROUNDS);
}

static struct fl_bonus *grant(const char *input, uint32_t states) {
    uint64_t hash = fl_input_hash(input, strlen(input));
    shared.bonuses[hash % FL_BONUS_SLOTS] = (struct fl_bonus){hash, .states = states};
    return fl_bonus_find(&shared, input, strlen(input));
}

Test(bonus, more_new_states_earn_more_mutants_once_and_within_a_bound) {
    uint32_t few = fl_bonus_claim(grant("a", 1)), many = fl_bonus_claim(grant("a", 4));
    cr_expect(few > 0 && many == 4 * few);
    cr_expect_eq(fl_bonus_claim(fl_bonus_find(&shared, "a", 1)), 0);
    cr_expect_leq(fl_bonus_claim(grant("a", UINT32_MAX)), 100);
    cr_expect_null(grant("b", 0));
    cr_expect_null(fl_bonus_find(NULL, "a", 1));
}
