#include "mutator/state.h"
#include "proto/generate/deliveries.h"
#include "proto/generate/workload.h"
#include "proto/length.h"

enum {
    FIRST_RUNS = 60,         /* None of them is a branch, as nothing is known to be rare yet. */
    BRANCHES_PER_PICK = 4,   /* They share a checkpoint. */
    LENGTH_PERCENT_MIN = 20, /* Of the workload, for which the agent plays a branch. */
    LENGTH_PERCENT_MAX = 60,
    CHECKPOINTS_IN_RUN = 50, /* Moments that are close together share one. */
    MUTANT_ONE_IN = 4,       /* Of the runs that are no branches, if a guide needs mutants. */
};

bool fl_start_afresh(struct fl_mutator *mutator, const struct fl_generator *generator) {
    if (!mutator->archive || fl_profile_delivers(generator->profile) ||
        (fl_guides_with(mutator->shared->guides, FL_GUIDE_MUTATES) &&
         fl_rng_one_in(&mutator->rng, MUTANT_ONE_IN)))
        return false;
    generator->schedule->steps.count = 0;
    fl_schedule_add(generator->schedule, fl_draw_step(generator, FL_STEP_SEED, 0));
    /* The agent could act at the very event that a trigger waits for, and in another order. */
    fl_maybe_vary_workload(generator, false);
    mutator->output.live = (struct fl_live_header){.mark = FL_LIVE_MARK,
                                                   .seed = fl_rng_next(&mutator->rng),
                                                   .until_us = fl_faults_end(generator->profile)};
    fl_output_note(&mutator->output, "live");
    return true;
}

/* A load that the prefix began would otherwise last, and it is costly. */
static void go_on_with_workload(const struct fl_generator *generator, uint32_t from_us,
                                uint32_t length_us) {
    bool is_varied = false;
    FL_EACH (step, &generator->schedule->steps)
        is_varied |= fl_kind_info(step->kind)->of_workload;
    struct fl_schedule more = {0};
    struct fl_profile profile = *generator->profile; /* Borrows the lists. */
    profile.duration_us = length_us;
    const struct fl_generator own = {&more, &profile, generator->rng};
    if (is_varied)
        fl_schedule_add(&more,
                        (struct fl_step){.kind = FL_STEP_STEADY, .time_us = fl_draw_span(&own)});
    fl_maybe_vary_workload(&own, false);
    fl_schedule_sort(&more);
    FL_EACH (step, &more.steps) {
        step->time_us += from_us + 1000;
        fl_schedule_add(generator->schedule, *step);
    }
    fl_schedule_free(&more);
}

static void go_on(struct fl_mutator *mutator, struct fl_schedule *schedule) {
    const struct fl_rare_moment *moment = mutator->pick.moment;
    uint32_t from_us = moment->time_us / 1000 * 1000, duration_us = schedule->profile.duration_us;
    FL_EACH (step, &schedule->steps)
        from_us = FL_MAX(from_us, step->time_us);
    uint32_t length_us = fl_rng_between(&mutator->rng, LENGTH_PERCENT_MIN, LENGTH_PERCENT_MAX) *
                         (duration_us / 100000 + 1) * 1000;
    go_on_with_workload(&(struct fl_generator){schedule, &schedule->profile, &mutator->rng},
                        from_us, length_us);
    fl_schedule_set_length(schedule,
                           from_us + length_us + (duration_us - fl_faults_end(&schedule->profile)));
    struct fl_output *output = &mutator->output;
    output->live = (struct fl_live_header){.mark = FL_LIVE_MARK,
                                           .seed = fl_rng_next(&mutator->rng),
                                           .from_us = from_us,
                                           .until_us = from_us + length_us,
                                           .event = moment->event + !moment->is_event,
                                           .node = moment->node};
    uint32_t grid_us = FL_MAX(duration_us / CHECKPOINTS_IN_RUN, 1);
    output->forecast = (struct fl_forecast){(FL_MAX(from_us, 1) - 1) / grid_us * grid_us,
                                            mutator->branches_left + 1};
    output->branch_us = moment->time_us;
    fl_output_note(output, "live-on");
    fl_buffer_printf(&output->description, ",from:%06u", mutator->pick.entry->id);
}

/* Half of the picks keep to the configuration that is being explored, so that each has its turn.
 * The others may go on in any, so that none loses what it has reached. */
static bool pick(struct fl_mutator *mutator) {
    struct fl_schedule current = {0};
    bool keeps_to_it = mutator->exchange && fl_rng_one_in(&mutator->rng, 2) &&
                       fl_slot_load(&mutator->exchange->current, &current);
    bool picked =
        fl_archive_pick(mutator->archive, &mutator->rng, keeps_to_it ? &current.settings : NULL,
                        BRANCHES_PER_PICK, &mutator->pick);
    fl_schedule_free(&current);
    return picked;
}

static bool is_due(const struct fl_mutator *mutator) {
    long runs = mutator->fresh_runs + mutator->branch_runs - FIRST_RUNS;
    return (double)mutator->branch_runs < (double)runs * mutator->shared->branch_share;
}

bool fl_make_branch(struct fl_mutator *mutator, size_t max_size) {
    if (mutator->branches_left == 0) {
        if (!is_due(mutator) || !pick(mutator)) {
            mutator->fresh_runs++;
            return false;
        }
        mutator->branches_left = BRANCHES_PER_PICK;
    }
    mutator->branch_runs++;
    mutator->branches_left--;
    const struct fl_entry *entry = mutator->pick.entry;
    struct fl_schedule schedule = {0};
    fl_parent_read(&mutator->known, (struct fl_bytes){entry->bytes.data, entry->bytes.size},
                   &schedule);
    fl_parent_adopt_profile(&mutator->known, &schedule);
    bool made =
        fl_has_profile(&schedule) &&
        (uint64_t)mutator->pick.moment->time_us + schedule.profile.duration_us < FL_TIME_US_MAX;
    if (made) {
        fl_output_free(&mutator->output);
        fl_moments_cut(&entry->moments, mutator->pick.moment, &schedule);
        go_on(mutator, &schedule);
        made = fl_output_write(&mutator->output, &schedule, max_size);
    }
    fl_schedule_free(&schedule);
    return made;
}
