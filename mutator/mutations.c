#include "mutator/mutations.h"

#include "proto/generate/baselines.h"
#include "proto/generate/workload.h"
#include "proto/selector.h"

/* ---- Choosing steps ---- */

static bool is_timed(const struct fl_step *step) {
    return step->kind != FL_STEP_SEED;
}

static bool is_fault(const struct fl_step *step) {
    return fl_kind_is_fault(step->kind);
}

static bool is_undo(const struct fl_step *step) {
    return fl_kind_info(step->kind)->is_undo;
}

static bool is_seed(const struct fl_step *step) {
    return step->kind == FL_STEP_SEED;
}

static bool has_degree(const struct fl_step *step) {
    return is_fault(step) && fl_kind_info(step->kind)->value != FL_QUANTITY_NONE;
}

static bool is_of_workload(const struct fl_step *step) {
    return fl_kind_info(step->kind)->of_workload && step->kind != FL_STEP_STEADY;
}

static bool has_trigger(const struct fl_step *step) {
    return step->trigger.event != NULL;
}

/* One of the steps that fit, all equally likely, or NULL. A NULL `fits` takes any. */
static struct fl_step *pick(const struct fl_mutant *mutant, bool (*fits)(const struct fl_step *)) {
    struct fl_step *chosen = NULL;
    uint64_t seen = 0;
    FL_EACH (step, &mutant->generator.schedule->steps) {
        if ((!fits || fits(step)) && fl_rng_one_in(mutant->generator.rng, ++seen))
            chosen = step;
    }
    return chosen;
}

static struct fl_step *pick_mostly_fault(const struct fl_mutant *mutant) {
    return pick(mutant, fl_rng_one_in(mutant->generator.rng, 3) ? is_timed : is_fault);
}

/* The first later step of the kind that undoes the fault, or NULL. */
static struct fl_step *undoing_of(const struct fl_mutant *mutant, const struct fl_step *fault) {
    FL_EACH (step, &mutant->generator.schedule->steps) {
        if (step > fault && step->kind == fl_kind_info(fault->kind)->undo)
            return step;
    }
    return NULL;
}

static void drop(const struct fl_mutant *mutant, const struct fl_step *step) {
    struct fl_schedule *schedule = mutant->generator.schedule;
    FL_REMOVE(&schedule->steps, step - schedule->steps.items);
}

static int64_t either_way(const struct fl_mutant *mutant, int64_t distance) {
    return fl_rng_one_in(mutant->generator.rng, 2) ? distance : -distance;
}

static void move(const struct fl_mutant *mutant, struct fl_step *step, int64_t distance) {
    step->time_us = fl_clamp_time(&mutant->generator, step->time_us + distance);
}

/* ---- Adding ---- */

static bool insert(const struct fl_mutant *mutant) {
    const struct fl_generator *generator = &mutant->generator;
    enum fl_kind kind = fl_draw_kind(generator);
    if (!kind)
        return false;
    if (fl_kind_info(kind)->undo && fl_rng_one_in(generator->rng, 3))
        kind = fl_kind_info(kind)->undo;
    fl_schedule_add(generator->schedule, fl_draw_step(generator, kind, fl_draw_time(generator)));
    return true;
}

static bool insert_fault(const struct fl_mutant *mutant) {
    return fl_generate_fault(&mutant->generator, fl_draw_time(&mutant->generator));
}

static bool insert_episode(const struct fl_mutant *mutant) {
    return fl_generate_episode(&mutant->generator, fl_draw_time(&mutant->generator));
}

static bool insert_sequel(const struct fl_mutant *mutant) {
    const struct fl_step *first = pick_mostly_fault(mutant);
    return first && fl_generate_sequel(&mutant->generator, *first);
}

static bool insert_workload(const struct fl_mutant *mutant) {
    return fl_vary_workload(&mutant->generator, true);
}

/* Repeats a fault, its undoing and all between them at another time. */
static bool duplicate(const struct fl_mutant *mutant) {
    const struct fl_generator *generator = &mutant->generator;
    const struct fl_step *first = pick(mutant, is_fault);
    if (!first)
        return false;
    const struct fl_step *last = undoing_of(mutant, first);
    struct fl_schedule *schedule = generator->schedule;
    size_t start = first - schedule->steps.items;
    size_t end = last ? (size_t)(last - schedule->steps.items) : start;
    int64_t distance = (int64_t)fl_draw_time(generator) - first->time_us;
    for (size_t i = start; i <= end; i++) {
        struct fl_step copy = schedule->steps.items[i];
        move(mutant, &copy, distance);
        fl_schedule_add(schedule, copy);
    }
    return true;
}

/* ---- Removing and replacing ---- */

static bool delete_step(const struct fl_mutant *mutant) {
    const struct fl_step *step = pick(mutant, NULL);
    if (step)
        drop(mutant, step);
    return step != NULL;
}

static bool delete_fault(const struct fl_mutant *mutant) {
    const struct fl_step *fault = pick(mutant, is_fault);
    if (!fault)
        return false;
    const struct fl_step *undoing = undoing_of(mutant, fault);
    if (undoing)
        drop(mutant, undoing);
    drop(mutant, fault);
    return true;
}

static void cut_after(const struct fl_mutant *mutant, uint32_t time_us) {
    struct fl_schedule *schedule = mutant->generator.schedule;
    while (schedule->steps.count > 0 &&
           schedule->steps.items[schedule->steps.count - 1].time_us > time_us)
        schedule->steps.count--;
}

/* Keeps this schedule up to some time, and goes on with the other. */
static bool splice(const struct fl_mutant *mutant) {
    if (mutant->other->steps.count == 0)
        return false;
    uint32_t cut = fl_draw_time(&mutant->generator);
    cut_after(mutant, cut);
    FL_EACH (step, &mutant->other->steps) {
        if (step->time_us > cut)
            fl_schedule_add(mutant->generator.schedule, *step);
    }
    return true;
}

/* Keeps the run up to some undoing, so that the same state meets another future. */
static bool new_ending(const struct fl_mutant *mutant) {
    const struct fl_generator *generator = &mutant->generator;
    const struct fl_step *last = pick(mutant, is_undo);
    if (!last || !fl_draw_kind(generator))
        return false;
    uint32_t time_us = last->time_us;
    cut_after(mutant, time_us);
    fl_generate_episodes(generator, time_us, 0);
    return true;
}

/* A small change leaves most of a run as it was, and so tests little. Many runs start afresh. */
static bool renew(const struct fl_mutant *mutant) {
    mutant->generator.schedule->steps.count = 0;
    fl_generate_random(&mutant->generator, 0);
    return true;
}

/* ---- Changing ---- */

static bool retime(const struct fl_mutant *mutant) {
    struct fl_step *step = pick(mutant, is_timed);
    if (!step)
        return false;
    const struct fl_generator *generator = &mutant->generator;
    bool far = fl_rng_one_in(generator->rng, 4);
    uint32_t distance = far ? fl_draw_span(generator) : fl_draw_moment(generator);
    move(mutant, step, either_way(mutant, distance));
    return true;
}

/* Gives a fault another length. */
static bool stretch(const struct fl_mutant *mutant) {
    const struct fl_step *fault = pick(mutant, is_fault);
    struct fl_step *undoing = fault ? undoing_of(mutant, fault) : NULL;
    if (!undoing)
        return false;
    undoing->time_us = fault->time_us;
    move(mutant, undoing, fl_draw_span(&mutant->generator));
    return true;
}

/* Moves a step and all that follow it, so that they keep their distances. */
static bool shift(const struct fl_mutant *mutant) {
    const struct fl_step *first = pick(mutant, is_fault);
    if (!first)
        return false;
    int64_t distance = either_way(mutant, fl_draw_moment(&mutant->generator));
    FL_EACH (step, &mutant->generator.schedule->steps) {
        if (step >= first && is_timed(step))
            move(mutant, step, distance);
    }
    return true;
}

static bool retarget(const struct fl_mutant *mutant) {
    struct fl_step *fault = pick(mutant, is_fault);
    if (!fault)
        return false;
    struct fl_step *undoing = undoing_of(mutant, fault);
    if (undoing)
        undoing->victim = NULL;
    fl_draw_nodes(&mutant->generator, fault);
    return true;
}

/* Puts another fault in the place of one, on the same victim and for as long. */
static bool replace(const struct fl_mutant *mutant) {
    struct fl_step *fault = pick(mutant, is_fault);
    enum fl_kind kind = fl_draw_kind(&mutant->generator);
    if (!fault || !kind)
        return false;
    struct fl_step *undoing = undoing_of(mutant, fault);
    struct fl_step other = fl_draw_step(&mutant->generator, kind, fault->time_us);
    other.trigger = fault->trigger;
    if (kind != FL_STEP_ADMIN && other.victim && !other.peer && fault->victim)
        other.victim = fault->victim;
    *fault = other;
    if (undoing && fl_kind_info(kind)->undo)
        undoing->kind = fl_kind_info(kind)->undo;
    return true;
}

/* Exchanges what two steps do, and keeps their times. */
static bool swap(const struct fl_mutant *mutant) {
    struct fl_step *first = pick(mutant, is_timed);
    struct fl_step *second = pick(mutant, is_timed);
    if (!first || !second || first == second)
        return false;
    struct fl_step kept = *first;
    *first = *second;
    *second = kept;
    second->time_us = first->time_us;
    first->time_us = kept.time_us;
    return true;
}

static bool revalue(const struct fl_mutant *mutant) {
    struct fl_step *step = pick(mutant, has_degree);
    if (step)
        fl_draw_value(&mutant->generator, step);
    return step != NULL;
}

static bool revalue_workload(const struct fl_mutant *mutant) {
    struct fl_step *step = pick(mutant, is_of_workload);
    if (!step || !fl_workload_step_is_drawn(mutant->generator.profile, step->kind))
        return false;
    fl_draw_value(&mutant->generator, step);
    if (fl_rng_one_in(mutant->generator.rng, 3))
        fl_draw_nodes(&mutant->generator, step);
    return true;
}

static bool trigger(const struct fl_mutant *mutant) {
    struct fl_step *step = pick_mostly_fault(mutant);
    if (!step || mutant->generator.profile->lists[FL_PROFILE_EVENTS].count == 0)
        return false;
    fl_draw_trigger(&mutant->generator, step);
    return true;
}

/* Waits for a neighbouring event, or for none. */
static bool recount(const struct fl_mutant *mutant) {
    struct fl_step *step = pick(mutant, has_trigger);
    if (!step)
        return false;
    int64_t count = step->trigger.count + either_way(mutant, 1);
    step->trigger.count = FL_MIN(count, FL_TRIGGER_COUNT_MAX);
    if (count > 0)
        return true;
    step->trigger.event = step->trigger.on = NULL;
    if (fl_selector_mentions(step->victim, FL_SELECT_TRIGGER) ||
        fl_selector_mentions(step->peer, FL_SELECT_TRIGGER))
        fl_draw_nodes(&mutant->generator, step);
    return true;
}

/* Changes a seed, or reseeds one purpose at some step and so keeps the run up to there. */
static bool reseed(const struct fl_mutant *mutant) {
    const struct fl_generator *generator = &mutant->generator;
    struct fl_step *seed = pick(mutant, is_seed);
    const struct fl_step *later = pick(mutant, is_timed);
    if (seed && (!later || fl_rng_one_in(generator->rng, 2) ||
                 generator->schedule->steps.count >= FL_MUTATION_STEPS_MAX)) {
        fl_draw_value(generator, seed);
        return true;
    }
    struct fl_step added = fl_draw_step(generator, FL_STEP_SEED, seed ? later->time_us : 0);
    if (seed)
        added.name = fl_seed_purposes[fl_rng_below(generator->rng, FL_SEED_PURPOSES)];
    fl_schedule_add(generator->schedule, added);
    return true;
}

const struct fl_mutation fl_mutations[] = {
    {.name = "insert", .weight = 3, .grows = true, .apply = insert},
    {.name = "insert-fault", .weight = 4, .grows = true, .apply = insert_fault},
    {.name = "insert-episode", .weight = 6, .grows = true, .apply = insert_episode},
    {.name = "insert-sequel", .weight = 10, .grows = true, .apply = insert_sequel},
    {.name = "insert-workload", .weight = 8, .grows = true, .apply = insert_workload},
    {.name = "duplicate", .weight = 2, .grows = true, .apply = duplicate},
    {.name = "delete", .weight = 3, .apply = delete_step},
    {.name = "delete-fault", .weight = 10, .apply = delete_fault},
    {.name = "splice", .weight = 5, .grows = true, .apply = splice},
    {.name = "new-ending", .weight = 20, .apply = new_ending},
    {.name = "renew", .weight = 50, .apply = renew},
    {.name = "retime", .weight = 6, .apply = retime},
    {.name = "stretch", .weight = 5, .apply = stretch},
    {.name = "shift", .weight = 2, .apply = shift},
    {.name = "retarget", .weight = 6, .apply = retarget},
    {.name = "replace", .weight = 6, .apply = replace},
    {.name = "swap", .weight = 2, .apply = swap},
    {.name = "revalue", .weight = 2, .apply = revalue},
    {.name = "revalue-workload", .weight = 4, .apply = revalue_workload},
    {.name = "trigger", .weight = 4, .apply = trigger},
    {.name = "recount", .weight = 2, .apply = recount},
    {.name = "reseed", .weight = 4, .apply = reseed},
};
const size_t fl_mutation_count = FL_COUNT(fl_mutations);

/* In percent of its weight. New features are only a sign of new bugs, so they shift the weights
 * within bounds, and a mutation that has hardly been tried counts as average. */
static uint64_t merit_of(const struct fl_shared_state *shared, size_t row) {
    enum { LEAST = 30, AVERAGE = 100, MOST = 300, DOUBT_RUNS = 16 };
    double runs = 0, gain = 0;
    for (size_t i = 0; shared && i < fl_mutation_count; i++) {
        runs += shared->payoffs[i].recent_runs;
        gain += shared->payoffs[i].recent_gain;
    }
    if (!shared || gain == 0 || runs == 0)
        return AVERAGE;
    const struct fl_payoff *payoff = &shared->payoffs[row];
    double ratio = (payoff->recent_gain * runs / gain + DOUBT_RUNS) /
                   ((double)payoff->recent_runs + DOUBT_RUNS);
    return (uint64_t)FL_MIN(FL_MAX(ratio * ratio * AVERAGE, LEAST), MOST);
}

static const struct fl_mutation *draw_mutation(struct fl_rng *rng, const uint64_t *weights) {
    const struct fl_mutation *chosen = fl_mutations;
    uint64_t total = 0;
    for (size_t i = 0; i < fl_mutation_count; i++) {
        total += weights[i];
        if (fl_rng_below(rng, total) < weights[i])
            chosen = &fl_mutations[i];
    }
    return chosen;
}

const struct fl_mutation *fl_mutate(const struct fl_mutant *mutant) {
    struct fl_schedule *schedule = mutant->generator.schedule;
    struct fl_rng *rng = mutant->generator.rng;
    uint64_t weights[FL_COUNT(fl_mutations)];
    for (size_t i = 0; i < fl_mutation_count; i++)
        weights[i] = fl_mutations[i].weight * merit_of(mutant->shared, i);
    for (;;) { /* Ends, because renewing always works. */
        const struct fl_mutation *mutation = draw_mutation(rng, weights);
        /* The longer the schedule, the less it grows. */
        if (mutation->grows && fl_rng_below(rng, FL_MUTATION_STEPS_MAX) < schedule->steps.count)
            continue;
        if (mutation->apply(mutant)) {
            fl_schedule_sort(schedule);
            return mutation;
        }
    }
}
