#include "afl/bitmap.h"
#include "afl/result_cache.h"
#include "base/rng.h"
#include "test/support/scratch.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <sys/stat.h>

static struct fl_cells shown, cached;

static struct fl_result_cache *join(void) {
    return fl_result_cache_open(test_path(""), 1, true);
}

static struct fl_buffer input(uint64_t *number) {
    return (struct fl_buffer){.data = (char *)number, .size = sizeof *number};
}

/* Shows some cells that depend on the number. Odd numbers crash. */
static enum fl_novelty note_as(struct fl_result_cache *cache, uint64_t number,
                               struct fl_run_result result) {
    uint64_t features[] = {number, number * 7919, UINT64_MAX - number};
    fl_cells_of_features(&shown, features, FL_COUNT(features));
    struct fl_buffer bytes = input(&number);
    return fl_result_cache_note(cache, &bytes, &result, &shown, number % 2);
}

static enum fl_novelty note(struct fl_result_cache *cache, uint64_t number) {
    return note_as(cache, number, (struct fl_run_result){.trace_hash = number});
}

static bool lookup(struct fl_result_cache *cache, uint64_t number) {
    struct fl_buffer bytes = input(&number);
    bool crash = false;
    bool known = fl_result_cache_look_up(cache, &bytes, &cached, &crash) == FL_CACHE_HIT;
    cr_assert(!known || crash == number % 2);
    return known;
}

/* The first repeat may be one of the sample. */
static bool knows(struct fl_result_cache *cache, uint64_t number) {
    lookup(cache, number);
    return lookup(cache, number);
}

Test(afl_result_cache, answers_repeats_as_they_ran_and_has_a_sample_run_again) {
    enum { SCHEDULES = 8 * FL_CACHE_CHECK_EVERY };
    struct fl_result_cache *cache = join();
    int checks = 0;
    for (uint64_t number = 0; number < SCHEDULES; number++) {
        cr_assert_not(lookup(cache, number));
        cr_assert_eq(note(cache, number), FL_RUN_NEW);
        if (!lookup(cache, number)) {
            cr_assert_eq(note(cache, number), FL_RUN_SAME);
            checks++;
        }
        cr_assert(checks > (number >= FL_CACHE_SECOND_CHECK));
        cr_assert(lookup(cache, number));
        cr_assert(fl_cells_equal(&cached, &shown));
    }
    cr_expect_eq(checks, 1 + SCHEDULES / FL_CACHE_CHECK_EVERY);
    fl_result_cache_close(cache);
}

Test(afl_result_cache, the_sample_thins_out_and_never_ends) {
    enum { STRETCH = 4 * FL_CACHE_CHECK_EVERY_MAX };
    struct fl_result_cache *cache = join();
    int checks[3] = {0};
    for (uint64_t number = 0; number < FL_COUNT(checks) * STRETCH; number++) {
        note(cache, number);
        checks[number / STRETCH] += !lookup(cache, number);
    }
    cr_expect_gt(checks[0], 20);
    cr_expect_eq(checks[1], 4);
    cr_expect_eq(checks[2], 4);
    fl_result_cache_close(cache);
}

Test(afl_result_cache, other_cells_are_a_mismatch_even_with_the_same_trace) {
    struct fl_result_cache *cache = join();
    uint64_t number = 2;
    note(cache, number);
    shown.count--;
    struct fl_buffer bytes = input(&number);
    struct fl_run_result result = {.trace_hash = number};
    cr_expect_eq(fl_result_cache_note(cache, &bytes, &result, &shown, false), FL_RUN_DIFFERENT);
    fl_result_cache_close(cache);
}

Test(afl_result_cache, after_a_mismatch_no_worker_gets_an_answer_and_repeats_are_still_compared) {
    struct fl_result_cache *first = join();
    struct fl_result_cache *second = join();
    note(first, 1);
    note(first, 2);
    cr_expect(knows(second, 2));
    cr_expect_eq(note_as(first, 1, (struct fl_run_result){.trace_hash = 99}), FL_RUN_DIFFERENT);
    cr_expect_not(knows(second, 2));
    cr_expect_eq(note(second, 2), FL_RUN_SAME);
    fl_result_cache_close(first);
    fl_result_cache_close(second);
}

Test(afl_result_cache, answers_last_while_a_worker_does_and_hold_within_one_scope) {
    struct fl_result_cache *first = join();
    note(first, 1);
    struct fl_result_cache *other_guide = fl_result_cache_open(test_path(""), 2, true);
    cr_expect_not(knows(other_guide, 1));
    fl_result_cache_close(first);
    first = join();
    cr_expect(knows(first, 1));
    fl_result_cache_close(other_guide);
    fl_result_cache_close(first);

    struct fl_result_cache *resumed = join();
    cr_expect_not(knows(resumed, 1));
    cr_expect_eq(note_as(resumed, 1, (struct fl_run_result){.trace_hash = 99}), FL_RUN_AGAIN);
    cr_expect(knows(resumed, 1));
    fl_result_cache_close(resumed);

    struct fl_result_cache *afresh = fl_result_cache_open(test_path(""), 1, false);
    cr_expect_eq(note(afresh, 1), FL_RUN_NEW);
    fl_result_cache_close(afresh);
}

Test(afl_result_cache, an_interrupted_run_is_never_the_answer) {
    struct fl_result_cache *cache = join();
    note_as(cache, 2, (struct fl_run_result){.verdict.outcome = FL_OUTCOME_INCONCLUSIVE});
    cr_expect_not(knows(cache, 2));
    cr_expect_eq(note(cache, 2), FL_RUN_AGAIN);
    struct fl_run_verdict lacking = {.outcome = FL_OUTCOME_INCONCLUSIVE, .evidence.count = 1};
    note_as(cache, 4, (struct fl_run_result){.verdict = lacking});
    cr_expect(knows(cache, 4));
    fl_result_cache_close(cache);
}

static void show_full_map(uint32_t but_one) {
    shown.count = 0;
    for (uint32_t cell = 0; cell < FL_BITMAP_CELLS; cell++)
        FL_PUSH(&shown, cell == but_one ? 0 : cell);
}

Test(afl_result_cache, the_oldest_answers_give_way) {
    const uint64_t full_maps = FL_CACHE_ANSWER_BYTES / (FL_BITMAP_CELLS * sizeof(uint32_t)) + 8;
    struct fl_result_cache *cache = join();
    note(cache, 1);
    for (uint64_t i = 1; i <= full_maps; i++) {
        uint64_t number = 2 * i;
        struct fl_buffer bytes = input(&number);
        show_full_map(i);
        fl_result_cache_note(cache, &bytes, &(struct fl_run_result){0}, &shown, false);
    }
    cr_expect_not(knows(cache, 1));
    for (uint64_t i = 1; i <= full_maps; i++) {
        show_full_map(i);
        if (knows(cache, 2 * i))
            cr_assert(fl_cells_equal(&cached, &shown), "answer %" PRIu64, i);
        else
            cr_assert_lt(i, full_maps / 2);
    }
    struct stat file;
    cr_assert_eq(stat(test_path(FL_CACHE_NAME), &file), 0);
    cr_expect_lt(file.st_size, FL_CACHE_ANSWER_BYTES + (8 << 20));
    fl_result_cache_close(cache);
}

Test(afl_result_cache, works_over_a_damaged_file_and_without_one) {
    enum { SIZE = 5 << 20 };
    uint8_t *noise = test_own(fl_alloc(SIZE));
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    fl_rng_fill(&rng, noise, SIZE);
    test_write_bytes(FL_CACHE_NAME, noise, SIZE);
    const char *const folders[] = {test_path(""), test_path("missing")};
    for (size_t i = 0; i < FL_COUNT(folders); i++) {
        struct fl_result_cache *cache = fl_result_cache_open(folders[i], 1, true);
        cr_expect_not(knows(cache, 1));
        cr_expect_eq(note(cache, 1), FL_RUN_NEW);
        cr_expect(knows(cache, 1), "FL_SEED=%" PRIu64, test_seed());
        fl_result_cache_close(cache);
    }
}
