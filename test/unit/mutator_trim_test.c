#include "mutator/trim.h"
#include "proto/wire.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

/* Returns the text of what is left. Frees the schedule. */
static const char *trimmed(struct fl_schedule schedule, bool (*fails)(const char *text)) {
    struct fl_buffer wire = test_wire(&schedule);
    struct fl_trim trim = {0};
    fl_trim_start(&trim, wire.data, wire.size);
    for (size_t left = schedule.steps.count; fl_trim_left(&trim) > 0;) {
        cr_assert_leq(fl_trim_left(&trim), left);
        left = fl_trim_left(&trim);
        fl_buffer_free(&wire);
        fl_schedule_free(&schedule);
        fl_trim_offer(&trim, &wire);
        cr_assert_eq(fl_wire_decode(wire.data, wire.size, &schedule, &(struct fl_error){0}), 0);
        cr_assert_lt(schedule.steps.count, left, "FL_SEED=%" PRIu64, test_seed());
        fl_trim_answer(&trim, fails(test_schedule_text(&schedule)));
    }
    const char *text = test_schedule_text(&trim.schedule);
    fl_trim_free(&trim);
    fl_buffer_free(&wire);
    fl_schedule_free(&schedule);
    return text;
}

static bool needs_luck(const char *text) {
    return strstr(text, "kill") &&
           (strstr(text, "seed 4\n") || strstr(text, "seed 99\n1s pause n1\n2s resume\n"));
}

Test(mutator_trim, a_cut_gets_past_steps_that_only_bring_luck) {
    const char *text = "seed 99\n1s pause n1\n2s resume\n3s kill n2\n4s heal\n";
    cr_expect_str_eq(trimmed(test_schedule(text), needs_luck), "seed 4\n3s kill n2\n");
}

static struct fl_rng rng;

static bool seldom(const char *text) {
    (void)text;
    return fl_rng_one_in(&rng, 8);
}

Test(mutator_trim, each_offer_is_valid_and_shorter_whatever_the_answers) {
    rng = fl_rng_from_seed(test_seed());
    for (int round = 0; round < 50; round++)
        trimmed(test_random_schedule(&rng), seldom);
}
