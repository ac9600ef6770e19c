#include "mutator/mutations.h"
#include "mutator/mutator.h"
#include "proto/generate/workload.h"
#include "proto/wire.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

#define PROFILE                                                                   \
    "profile nodes n1 n2 n3\nprofile roles leader\nprofile faults kill isolate\n" \
    "profile duration 10s\nprofile at-once 1\n"

static struct fl_schedule decoded(const uint8_t *bytes, size_t size) {
    struct fl_schedule schedule = {0};
    struct fl_error err = {0};
    cr_assert_eq(fl_wire_decode(bytes, size, &schedule, &err), 0, "%s; FL_SEED=%" PRIu64,
                 err.message, test_seed());
    return schedule;
}

static struct fl_schedule mutant_of(struct fl_mutator *mutator, const void *bytes, size_t size) {
    uint8_t *out = NULL;
    size_t out_size =
        afl_custom_fuzz(mutator, bytes, size, &out, bytes, size, FL_SCHEDULE_BYTES_MAX);
    return decoded(out, out_size);
}

Test(mutator, each_mutation_changes_schedules_and_keeps_them_valid) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (size_t row = 0; row < fl_mutation_count; row++) {
        int changed = 0;
        for (int round = 0; round < 100; round++) {
            struct fl_schedule schedule = test_random_schedule(&rng);
            struct fl_schedule other = test_random_schedule(&rng);
            fl_vary_workload(&(struct fl_generator){&schedule, &schedule.profile, &rng}, true);
            fl_schedule_sort(&schedule);
            const char *before = test_schedule_text(&schedule);
            bool applied = fl_mutations[row].apply(&(struct fl_mutant){
                .generator = {&schedule, &schedule.profile, &rng}, .other = &other});
            fl_schedule_free(&other);
            bool differs = strcmp(before, test_schedule_text(&schedule)) != 0;
            cr_assert(applied || !differs, "%s; FL_SEED=%" PRIu64, fl_mutations[row].name,
                      test_seed());
            changed += differs;
            struct fl_buffer wire = test_wire(&schedule);
            fl_buffer_free(&wire);
            fl_schedule_free(&schedule);
        }
        cr_expect_gt(changed, 20, "%s; FL_SEED=%" PRIu64, fl_mutations[row].name, test_seed());
    }
}

Test(mutator, a_long_line_of_mutants_stays_small_and_reaches_every_kind) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    struct fl_schedule schedule = test_random_schedule(&rng);
    struct fl_mutator *mutator = afl_custom_init(NULL, test_seed());
    fl_kinds kinds = 0;
    int triggers = 0;
    for (int round = 0; round < 3000; round++) {
        struct fl_buffer parent = test_wire(&schedule);
        fl_schedule_free(&schedule);
        schedule = mutant_of(mutator, parent.data, parent.size);
        struct fl_buffer child = test_wire(&schedule);
        cr_assert(child.size != parent.size || memcmp(child.data, parent.data, child.size) != 0);
        cr_assert_leq(schedule.steps.count, 2 * FL_MUTATION_STEPS_MAX);
        cr_assert_eq(schedule.profile.lists[FL_PROFILE_NODES].count, 25);
        FL_EACH (step, &schedule.steps) {
            kinds |= FL_KIND_BIT(step->kind);
            triggers += step->trigger.event != NULL;
        }
        fl_buffer_free(&parent);
        fl_buffer_free(&child);
    }
    fl_kinds drawn = FL_KIND_BIT(FL_STEP_SEED);
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        const struct fl_kind_info *info = fl_kind_info(kind);
        drawn |= info->weight > 0 ? FL_KIND_BIT(kind) | FL_KIND_BIT(info->undo) : 0;
        drawn |= info->of_workload ? FL_KIND_BIT(kind) : 0;
    }
    cr_expect_eq(kinds, drawn & FL_ALL_KINDS, "FL_SEED=%" PRIu64, test_seed());
    cr_expect_gt(triggers, 0);
    fl_schedule_free(&schedule);
    afl_custom_deinit(mutator);
}

Test(mutator, keeps_to_the_profile_and_the_settings_and_drops_the_signature) {
    const char *parent = "signature old\nrevision 1\nset reads=local\n1s kill n1\n" PROFILE;
    const fl_kinds allowed = FL_KIND_BIT(FL_STEP_KILL) | FL_KIND_BIT(FL_STEP_ISOLATE);
    struct fl_mutator *mutator = afl_custom_init(NULL, test_seed());
    for (int round = 0; round < 500; round++) {
        /* Bytes without a profile get the last one seen. */
        const char *input = round % 2 == 0 ? parent : "garbage";
        struct fl_schedule child = mutant_of(mutator, input, strlen(input));
        cr_assert(!child.signature && child.revision == 0);
        cr_assert(child.settings.count == 1 && strcmp(child.settings.items[0], "reads=local") == 0);
        cr_assert_eq(child.profile.faults, allowed);
        FL_EACH (step, &child.steps) {
            cr_assert(!fl_kind_is_fault(step->kind) || allowed & FL_KIND_BIT(step->kind));
            cr_assert(!step->trigger.event && step->time_us <= 10000000);
        }
        fl_schedule_free(&child);
    }
    afl_custom_deinit(mutator);
}

Test(mutator, gives_a_valid_schedule_whatever_the_bytes) {
    const char *const odd[] = {
        "",
        "\n",
        "seed 1",
        "1s admin remove n1\n1h heal\n",
        "profile nodes trigger a,,b c:d\nprofile duration 1us\nprofile faults kill ring admin\n",
        "profile nodes n1\nprofile duration 1h\nprofile faults partition bridge heal seed\n",
        "2s admin compact\n2s ring\nprofile nodes n1\nprofile duration 1s\n",
    };
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (int round = 0; round < 2000; round++) {
        struct fl_mutator *mutator = afl_custom_init(NULL, fl_rng_next(&rng));
        struct fl_schedule schedule = test_random_schedule(&rng);
        struct fl_buffer input = {0};
        if (round % 2 == 0)
            fl_buffer_printf(&input, "%s", odd[round / 2 % FL_COUNT(odd)]);
        else if (round % 4 == 1)
            input = test_wire(&schedule);
        else
            fl_buffer_printf(&input, "%s", test_schedule_text(&schedule));
        if (round % 2 == 1)
            test_damage(&rng, &input);
        fl_schedule_free(&schedule);
        schedule = mutant_of(mutator, input.data, input.size);
        fl_schedule_free(&schedule);
        fl_buffer_free(&input);
        afl_custom_deinit(mutator);
    }
}

Test(mutator, keeps_within_the_size_that_afl_allows) {
    const uint8_t parent[] = "1s kill n1\n2s kill n2\n3s restart\n4s isolate n3\n" PROFILE;
    struct fl_mutator *mutator = afl_custom_init(NULL, test_seed());
    uint8_t *out = NULL;
    for (size_t limit = 300; limit < 500; limit++) {
        size_t size = afl_custom_fuzz(mutator, parent, sizeof parent - 1, &out, NULL, 0, limit);
        cr_assert_leq(size, limit);
        struct fl_schedule child = decoded(out, size);
        fl_schedule_free(&child);
    }
    out = NULL;
    cr_expect_eq(afl_custom_fuzz(mutator, parent, sizeof parent - 1, &out, NULL, 0, 100), 0);
    cr_expect_not_null(out);
    afl_custom_deinit(mutator);
}

static const char *history_of(unsigned seed) {
    const char *parent = "1s kill n1\n" PROFILE;
    struct fl_mutator *mutator = afl_custom_init(NULL, seed);
    struct fl_buffer history = {0};
    for (int round = 0; round < 50; round++) {
        struct fl_schedule child = mutant_of(mutator, parent, strlen(parent));
        fl_buffer_printf(&history, "<%s>%s", afl_custom_describe(mutator, 200),
                         test_schedule_text(&child));
        cr_assert_eq(strlen(afl_custom_describe(mutator, 3)), 3);
        fl_schedule_free(&child);
    }
    afl_custom_deinit(mutator);
    return test_own(fl_buffer_take(&history));
}

Test(mutator, follows_from_its_seed_and_describes_itself) {
    cr_expect_str_eq(history_of(1), history_of(1));
    cr_expect_str_neq(history_of(1), history_of(2));
    TEST_CONTAINS(history_of(1), "<insert");
}

Test(mutator, trims_until_no_single_step_can_go) {
    struct fl_schedule schedule =
        test_schedule("1s kill n1\n2s pause n2\n3s isolate n3\n4s resume\n5s heal\n");
    struct fl_buffer wire = test_wire(&schedule);
    fl_schedule_free(&schedule);
    struct fl_mutator *mutator = afl_custom_init(NULL, 1);
    const char *best = NULL;
    size_t best_size = wire.size;
    int32_t rounds = afl_custom_init_trim(mutator, (uint8_t *)wire.data, wire.size);
    for (int32_t done = 0; done < rounds;) {
        uint8_t *out = NULL;
        size_t size = afl_custom_trim(mutator, &out);
        cr_assert_lt(size, best_size);
        schedule = decoded(out, size);
        const char *text = test_schedule_text(&schedule);
        fl_schedule_free(&schedule);
        /* The resume can go only once the pause has, which takes a second pass. */
        bool same = strstr(text, "kill") && strstr(text, "heal") &&
                    (strstr(text, "resume") || !strstr(text, "pause"));
        best = same ? text : best;
        best_size = same ? size : best_size;
        done = afl_custom_post_trim(mutator, same);
    }
    cr_expect_str_eq(best, "1s kill n1\n5s heal\n");
    cr_expect_eq(afl_custom_init_trim(mutator, (const uint8_t *)"1s heal\n", 8), 0);
    afl_custom_deinit(mutator);
    fl_buffer_free(&wire);
}
