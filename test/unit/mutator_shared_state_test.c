/* The mutator with a side channel, whose other end these tests play. */
#include "base/file.h"
#include "mutator/mutator.h"
#include "proto/exchange/moments.h"
#include "proto/exchange/shared_state.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

static const char parent[] = "seed 1\n1s isolate n1\n5s heal\n6s kill n3\n7s restart\n"
                             "profile nodes n1 n2 n3\nprofile roles leader\n"
                             "profile faults kill isolate pause\n"
                             "profile duration 10s\nprofile at-once 2\n";
enum { ROUNDS = 2000 };

static struct fl_shared_state *shared;
static struct fl_mutator *mutator;
static struct fl_live_header live;
static struct fl_schedule mutant;

static void start(enum fl_guide guide) {
    struct fl_error err = {0};
    const char *folder = test_path("out/default");
    cr_assert_eq(fl_folder_create(folder, &err), 0);
    shared = fl_shared_state_create(folder, true, &err);
    cr_assert_not_null(shared, "%s", err.message);
    shared->guides = 1U << guide;
    setenv(FL_WORKER_VARIABLE, folder, 1);
    mutator = afl_custom_init(NULL, test_seed());
}

static void end(void) {
    fl_schedule_free(&mutant);
    afl_custom_deinit(mutator);
    fl_shared_state_close(shared);
}

TestSuite(shared, .fini = end);

/* Sets `mutant` and `live`, and returns the mutations. */
static const char *mutate(void) {
    uint8_t *out = NULL;
    size_t size = afl_custom_fuzz(mutator, (const uint8_t *)parent, strlen(parent), &out, NULL, 0,
                                  FL_SCHEDULE_BYTES_MAX);
    size_t skipped = fl_live_detect(out, size, &live) ? sizeof live : 0;
    struct fl_error err = {0};
    fl_schedule_free(&mutant);
    cr_assert_eq(fl_schedule_parse(out + skipped, size - skipped, &mutant, &err), 0,
                 "%s; FL_SEED=%" PRIu64, err.message, test_seed());
    return afl_custom_describe(mutator, 200);
}

static int count_of(const char *mutation) {
    int count = 0;
    for (int round = 0; round < ROUNDS; round++)
        count += strcmp(mutate(), mutation) == 0;
    return count;
}

static struct fl_payoff *payoff_of(const char *mutation) {
    size_t i = 0;
    while (strcmp(shared->payoffs[i].name, mutation) != 0)
        cr_assert_lt(++i, FL_SHARED_MUTATIONS);
    return &shared->payoffs[i];
}

Test(shared, a_mutation_that_pays_is_drawn_more_and_one_that_does_not_still_sometimes) {
    start(FL_GUIDE_HB);
    int before = count_of("retime");
    *payoff_of("retime") = (struct fl_payoff){"retime", .recent_runs = 100, .recent_gain = 100};
    *payoff_of("swap") = (struct fl_payoff){"swap", .recent_runs = 300};
    cr_expect_gt(count_of("retime"), before * 3 / 2);
    payoff_of("retime")->recent_gain = 0;
    payoff_of("swap")->recent_gain = 100;
    int after = count_of("retime");
    cr_expect(after > 0 && after < before * 2 / 3, "%d, then %d", before, after);
}

/* The parent is in the queue, and its run had a rare moment on n2, after its first fault. */
static void archive_parent(void) {
    struct fl_schedule schedule = test_schedule(parent);
    struct fl_taken_step taken[] = {{fl_step_hash(&schedule.steps.items[1]), 10},
                                    {fl_step_hash(&schedule.steps.items[2]), 90}};
    struct fl_rare_moment moment = {
        .feature = 1, .time_us = 2500700, .event = 40, .node = 1, .is_event = true};
    fl_moments_save(test_path("out/default"), fl_input_hash(parent, strlen(parent)),
                    &(struct fl_moments){&moment, 1, 0, {taken, FL_COUNT(taken), 0}});
    fl_schedule_free(&schedule);
    test_write("out/default/queue/id:000007,orig:seed", parent);
    afl_custom_fuzz_count(mutator, (const uint8_t *)parent, strlen(parent));
}

Test(shared, a_branch_keeps_its_parent_up_to_the_moment_and_takes_its_share_of_the_runs) {
    start(FL_GUIDE_ADAPTIVE);
    shared->branch_share = 0.25;
    archive_parent();
    int branches = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const char *description = mutate();
        cr_assert_eq(live.mark, FL_LIVE_MARK);
        bool is_branch = strcmp(description, "live") != 0;
        const char *text = test_schedule_text(&mutant);
        cr_assert_eq(strstr(text, "seed 1\n1s isolate n1\n") != NULL, is_branch, "%s", text);
        cr_assert(!strstr(text, "5s heal") && !strstr(text, "6s kill"), "%s", text);
        cr_assert_eq(live.from_us, is_branch ? 2500000 : 0);
        cr_assert_gt(live.until_us, live.from_us + 1000000);
        if (!is_branch)
            continue;
        branches++;
        cr_assert_str_eq(description, "live-on,from:000007");
        cr_assert(live.event == 40 && live.node == 1 && shared->output_branch_us == 2500700);
        cr_assert(shared->output_forecast.runs > 0 && shared->output_forecast.shared_us > 2000000 &&
                  shared->output_forecast.shared_us < live.from_us);
    }
    cr_expect(branches > ROUNDS / 5 && branches <= ROUNDS / 4, "%d", branches);
}

Test(shared, beside_live_runs_a_guide_without_moments_still_gets_mutants) {
    start(FL_GUIDE_ADAPTIVE);
    shared->guides |= 1U << FL_GUIDE_EDGES;
    int live_runs = count_of("live");
    cr_expect(live_runs > ROUNDS / 2 && live_runs < ROUNDS * 9 / 10, "%d", live_runs);
}

Test(shared, what_a_live_run_found_comes_next) {
    start(FL_GUIDE_ADAPTIVE);
    cr_assert_str_eq(mutate(), "live");
    const char found[] = "3s pause n2\n";
    memcpy(shared->found, found, shared->found_size = sizeof found - 1);
    mutate();
    cr_expect_str_eq(test_schedule_text(&mutant), found);
    cr_expect_eq(shared->found_size, 0);
}

Test(shared, jepsen_alternates_fault_and_undoing_in_each_family_at_its_interval) {
    start(FL_GUIDE_JEPSEN);
    shared->interval_us = 300000;
    size_t steps = 0;
    for (int round = 0; round < 100; round++) {
        cr_assert_str_eq(mutate(), "jepsen");
        fl_kinds in_force = 0;
        FL_EACH (step, &mutant.steps) {
            const struct fl_kind_info *info = fl_kind_info(step->kind);
            fl_kinds family = FL_KIND_BIT(info->is_undo ? step->kind : info->undo);
            cr_assert(step->kind == FL_STEP_SEED || !!(in_force & family) == info->is_undo);
            cr_assert(!step->trigger.event && step->time_us < 10000000);
            cr_assert(!fl_kind_has(step->kind, FL_TAKES_OUT) || strcmp(step->victim, "all") != 0,
                      "beyond at-once");
            in_force ^= family;
        }
        steps += mutant.steps.count - 1;
    }
    cr_expect_float_eq((double)steps / 100, 3 * 9 / 0.3, 5); /* Three families, for 9 s. */
}

Test(shared, random_takes_nothing_from_the_parent_but_its_profile) {
    start(FL_GUIDE_RANDOM);
    for (int round = 0; round < 100; round++) {
        cr_assert_str_eq(mutate(), "random");
        cr_assert_null(strstr(test_schedule_text(&mutant), "seed 1\n1s isolate n1\n"));
        cr_assert(mutant.steps.count > 1 && mutant.profile.at_once == 2);
    }
}

static uint64_t runs_of(const char *name) {
    for (size_t i = 0; i < FL_SHARED_MUTATIONS; i++)
        if (strcmp(shared->payoffs[i].name, name) == 0)
            return shared->payoffs[i].runs;
    cr_assert_fail("no row for %s", name);
    return 0;
}

Test(shared, counts_that_another_version_left_keep_their_names) {
    start(FL_GUIDE_HB);
    shared->payoffs[0] = (struct fl_payoff){"jepsen", .runs = 5};
    shared->payoffs[1] = (struct fl_payoff){"bygone", .runs = 7};
    afl_custom_fuzz_count(mutator, (const uint8_t *)parent, strlen(parent));
    cr_expect(runs_of("jepsen") == 5 && runs_of("bygone") == 7 && runs_of("live") == 0);
    cr_expect_str_neq(shared->payoffs[0].name, "jepsen");
}

Test(shared, a_shorter_file_of_an_earlier_release_keeps_what_it_holds) {
    struct fl_error err = {0};
    uint64_t *words = fl_map_state(test_path("state"), 16, 1, true, &err);
    words[1] = 7;
    words = fl_map_state(test_path("state"), 24, 1, false, &err);
    cr_expect(words[1] == 7 && words[2] == 0);
    cr_expect_eq(((uint64_t *)fl_map_state(test_path("state"), 24, 2, false, &err))[1], 0);
    start(FL_GUIDE_HB);
}
