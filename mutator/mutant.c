#include "mutator/baselines.h"
#include "mutator/bonus.h"
#include "mutator/deliveries.h"
#include "mutator/guess.h"
#include "mutator/reconfigure.h"
#include "mutator/state.h"
#include "proto/generate/baselines.h"
#include "proto/generate/deliveries.h"

#include <string.h>

enum {
    STACK_MAX = 4,
    ATTEMPTS = 8,
    CHOOSY_ATTEMPTS = 3,
};

/* A baseline takes only the profile and the settings from the parent. */
static bool apply_baseline(struct fl_mutator *mutator, const struct fl_generator *generator) {
    enum fl_guide guide = fl_guides_baseline(mutator->shared ? mutator->shared->guides : 0);
    if (!fl_baseline_generate(guide, generator, mutator->shared))
        return false;
    fl_output_note(&mutator->output, fl_guide_name(guide));
    return true;
}

static void apply_stack(struct fl_mutator *mutator, const struct fl_mutant *mutant) {
    int applied = 0;
    do
        fl_output_note(&mutator->output, fl_mutate(mutant)->name);
    while (++applied < STACK_MAX && fl_rng_one_in(&mutator->rng, 2));
}

/* False if the target has no delivery schedules. */
static bool apply_to_deliveries(struct fl_mutator *mutator, const struct fl_mutant *mutant) {
    if (!fl_profile_delivers(mutant->generator.profile))
        return false;
    uint32_t applied = fl_mutate_deliveries(mutant, mutator->shared && mutator->shared->only_swaps);
    for (size_t i = 0; i < FL_DELIVERY_MUTATIONS; i++) {
        if (applied >> i & 1)
            fl_output_note(&mutator->output, fl_delivery_mutations[i].name);
    }
    return true;
}

/* False if the mutant is to be an ordinary one. */
static bool apply_for_model(struct fl_mutator *mutator, const struct fl_mutant *mutant,
                            const struct fl_bonus *bonus) {
    mutator->output.way = fl_way_draw(mutator->shared, &mutator->rng);
    if (mutator->output.way == FL_WAY_AFRESH) {
        mutant->generator.schedule->steps.count = 0;
        fl_generate_random(&mutant->generator, 0);
        fl_output_note(&mutator->output, "random");
    } else if (mutator->output.way == FL_WAY_BRANCH && fl_bonus_branch(mutant, bonus)) {
        fl_output_note(&mutator->output, "branch");
    } else {
        mutator->output.way = FL_WAY_MUTATE;
    }
    return mutator->output.way != FL_WAY_MUTATE;
}

static void mutate(struct fl_mutator *mutator, struct fl_schedule *schedule,
                   const struct fl_schedule *other, const struct fl_bonus *bonus) {
    struct fl_profile guessed = {0};
    struct fl_mutant mutant = {.generator = {schedule, &schedule->profile, &mutator->rng},
                               .other = other,
                               .shared = mutator->shared};
    if (!fl_has_profile(schedule)) {
        fl_guess_profile(schedule, &guessed);
        mutant.generator.profile = &guessed;
    }
    fl_output_free(&mutator->output);
    if (!fl_start_afresh(mutator, &mutant.generator) && !apply_for_model(mutator, &mutant, bonus) &&
        !apply_baseline(mutator, &mutant.generator) && !apply_to_deliveries(mutator, &mutant))
        apply_stack(mutator, &mutant);
    fl_profile_free(&guessed);
}

/* The time of the first fault, up to a twentieth of the workload. One that comes sooner often keeps
 * every request from succeeding, and the run then tests nothing. */
static uint32_t lead_in(const struct fl_schedule *schedule) {
    uint32_t lead_us = schedule->profile.duration_us / 20;
    FL_EACH (step, &schedule->steps)
        if (fl_kind_is_fault(step->kind) && !fl_profile_delivers(&schedule->profile))
            lead_us = FL_MIN(lead_us, step->time_us);
    return lead_us;
}

/* A schedule that loses all its steps on the way gets new ones. */
static bool reconfigure(struct fl_mutator *mutator, struct fl_schedule *schedule) {
    bool changed = fl_reconfigure(mutator->exchange, schedule);
    if (changed && schedule->steps.count == 0 && fl_has_profile(schedule))
        fl_generate_schedule(&(struct fl_generator){schedule, &schedule->profile, &mutator->rng});
    return changed;
}

/* Fails if the mutant is its parent again, or passes a limit, or if names in the profile make
 * no valid step; and if `choosy`, also if a mutation has shortened its lead-in. */
static bool try_mutant(struct fl_mutator *mutator, struct fl_bytes parent, struct fl_bytes partner,
                       size_t max_size, bool choosy) {
    struct fl_schedule schedule = {0};
    struct fl_schedule other = {0};
    fl_parent_read(&mutator->known, partner, &other);
    fl_parent_read(&mutator->known, parent, &schedule);
    fl_parent_adopt_profile(&mutator->known, &schedule);
    bool is_foreign = reconfigure(mutator, &schedule);
    if (other.steps.count > 0)
        fl_reconfigure(mutator->exchange, &other);
    if (!fl_same_settings(&schedule, &other))
        fl_schedule_free(&other);
    uint32_t lead_us = lead_in(&schedule);
    /* What the parent's run did says nothing of a run in another configuration. */
    mutate(mutator, &schedule, &other,
           is_foreign ? NULL : fl_bonus_find(mutator->shared, parent.data, parent.size));
    bool mutated = mutator->output.rows & ((UINT64_C(1) << fl_mutation_count) - 1);
    bool hasty = choosy && mutated && lead_in(&schedule) < lead_us;
    bool written = !hasty && fl_output_write(&mutator->output, &schedule, max_size);
    fl_schedule_free(&schedule);
    fl_schedule_free(&other);
    return written && (mutator->output.bytes.size != parent.size ||
                       memcmp(mutator->output.bytes.data, parent.data, parent.size) != 0);
}

void fl_make_mutant(struct fl_mutator *mutator, struct fl_bytes parent, struct fl_bytes partner,
                    size_t max_size) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (try_mutant(mutator, parent, partner, max_size, attempt < CHOOSY_ATTEMPTS))
            return;
    }
    struct fl_schedule fresh = {0};
    mutate(mutator, &fresh, &(struct fl_schedule){0}, NULL);
    if (!fl_output_write(&mutator->output, &fresh, max_size))
        fl_output_free(&mutator->output);
    fl_schedule_free(&fresh);
}
