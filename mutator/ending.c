#include "mutator/ending.h"

#include "base/knob.h"
#include "proto/generate/baselines.h"
#include "proto/generate/workload.h"
#include "proto/selector.h"

#include <string.h>

struct ending {
    const struct fl_generator *generator;
    const struct fl_archive *archive;
    struct fl_pick pick;
    struct fl_rng *rng;
    const char *node, *peer; /* Of the moment. The second may be NULL. */
    uint32_t now_us, last_us;
};

static bool percent(const struct ending *ending, unsigned chance) {
    return fl_rng_below(ending->rng, 100) < chance;
}

/* Between two thousandths of the workload. */
static uint32_t draw_share(const struct ending *ending, uint64_t low, uint64_t high) {
    uint64_t duration_ms = ending->generator->profile->duration_us / 1000;
    uint64_t low_ms = FL_MAX(duration_ms * low / 1000, 1);
    uint64_t high_ms = FL_MAX(duration_ms * high / 1000, low_ms);
    return (uint32_t)fl_log_uniform(ending->rng, low_ms, high_ms) * 1000;
}

/* Long enough for the other nodes to react. */
static uint32_t draw_long(const struct ending *ending) {
    return draw_share(ending, K("lo", 60), K("hi", 240));
}

static uint32_t draw_gap(const struct ending *ending) {
    return percent(ending, K("blink", 40)) ? draw_share(ending, 1, K("lo", 60)) : draw_long(ending);
}

static void add(struct ending *ending, struct fl_step step) {
    fl_schedule_add(ending->generator->schedule, step);
    ending->last_us = FL_MAX(ending->last_us, step.time_us);
}

static void add_at_moment(struct ending *ending, struct fl_step step) {
    const struct fl_trigger_point *point = &ending->pick.moment->point;
    step.time_us = point->time_us + 1;
    if (point->count > 0)
        fl_trigger_point_await(ending->generator, point, &step);
    add(ending, step);
}

static void add_undoing(struct ending *ending, const struct fl_step *fault, uint32_t time_us) {
    struct fl_step undoing = fl_draw_undoing(ending->generator, fault);
    undoing.time_us = time_us;
    if (undoing.kind)
        add(ending, undoing);
}

/* ---- What the prefix has left in force ---- */

static bool undoes(const struct fl_step *later, const struct fl_step *fault) {
    bool same_victim = later->victim && fault->victim && strcmp(later->victim, fault->victim) == 0;
    if (fault->kind == FL_STEP_ADMIN)
        return later->kind == FL_STEP_ADMIN && same_victim;
    return later->kind == fl_kind_info(fault->kind)->undo && (!later->victim || same_victim);
}

static bool is_in_force(const struct fl_schedule *schedule, size_t count, size_t index) {
    const struct fl_step *fault = &schedule->steps.items[index];
    for (size_t later = index + 1; later < count; later++)
        if (undoes(&schedule->steps.items[later], fault))
            return false;
    return fl_kind_info(fault->kind)->undo || fault->kind == FL_STEP_ADMIN;
}

static void undo_prefix(struct ending *ending) {
    const struct fl_schedule *schedule = ending->generator->schedule;
    fl_kinds undone = 0;
    for (size_t count = schedule->steps.count, i = count; i-- > 0;) {
        struct fl_step fault = schedule->steps.items[i];
        enum fl_kind undo = fl_kind_info(fault.kind)->undo;
        if (!is_in_force(schedule, count, i) || undone & FL_KIND_BIT(undo))
            continue;
        undone |= FL_KIND_BIT(undo);
        if (!undo && percent(ending, 50))
            add_undoing(ending, &fault, ending->now_us + draw_gap(ending));
        else if (undo && percent(ending, K("undonow", 30)))
            add_at_moment(ending, (struct fl_step){.kind = undo});
        else if (undo && !percent(ending, K("keep", 15)))
            add(ending,
                (struct fl_step){.kind = undo, .time_us = ending->now_us + draw_gap(ending)});
    }
}

/* ---- New faults ---- */

static struct fl_step draw_fault(struct ending *ending, enum fl_point_sort sort) {
    const struct fl_schedule *schedule = ending->generator->schedule;
    const struct fl_step *earlier =
        &schedule->steps.items[fl_rng_below(ending->rng, schedule->steps.count)];
    if (fl_kind_is_fault(earlier->kind) && percent(ending, K("urn", 60))) {
        struct fl_step fault = fl_draw_step(ending->generator, earlier->kind, ending->now_us);
        if (earlier->kind == FL_STEP_ADMIN && !fault.victim == !earlier->victim)
            fault.name = earlier->name;
        return fault;
    }
    enum fl_kind kind;
    do
        kind = fl_draw_kind(ending->generator);
    while (K("aff", 1) &&
           fl_rng_below(ending->rng, FL_AFFINITY_MAX) >= fl_trigger_point_affinity(sort, kind));
    return fl_draw_step(ending->generator, kind, ending->now_us);
}

/* Messages that are late matter most if later ones overtake them. */
static uint32_t draw_length(const struct ending *ending, struct fl_step *fault) {
    if (fault->kind == FL_STEP_DELAY && percent(ending, K("overtake", 70))) {
        fault->value = 2 * draw_long(ending);
        return draw_share(ending, 4, K("lo", 60));
    }
    return draw_gap(ending);
}

/* `peer` may be NULL. */
static void aim(const struct ending *ending, struct fl_step *fault, const char *node,
                const char *peer) {
    const struct fl_generator *generator = ending->generator;
    if (peer && percent(ending, K("swap", 30)))
        fl_aim_step(generator, fault, peer, node);
    else
        fl_aim_step(generator, fault, node, peer);
    if (fl_kind_has(fault->kind, FL_CRASHES) && percent(ending, K("all", 25)))
        fault->victim = fl_draw_named(generator, fl_most_victims(generator, fault->kind));
}

/* A request is what makes a node that is cut off, or about to fail, differ from the others. */
static void maybe_add_request(struct ending *ending, const char *node) {
    const struct fl_generator *generator = ending->generator;
    if (!fl_workload_step_is_drawn(generator->profile, FL_STEP_REQUEST) ||
        !percent(ending, K("req", 30)))
        return;
    struct fl_step request = fl_draw_step(generator, FL_STEP_REQUEST, ending->now_us);
    if (node)
        request.peer = node;
    add(ending, request);
}

static void strike_at_moment(struct ending *ending) {
    struct fl_step fault = draw_fault(ending, ending->pick.moment->point.sort);
    if (percent(ending, K("aim", 85)))
        aim(ending, &fault, ending->node, ending->peer);
    uint32_t length_us = draw_length(ending, &fault);
    add_at_moment(ending, fault);
    maybe_add_request(ending, ending->node);
    add_undoing(ending, &fault, ending->now_us + length_us);
}

static void strike_later(struct ending *ending) {
    struct fl_step fault = draw_fault(ending, FL_POINT_OTHER);
    bool is_aimed = percent(ending, K("again", 40));
    if (is_aimed)
        aim(ending, &fault, ending->node, ending->peer);
    uint32_t length_us = draw_length(ending, &fault);
    add(ending, fault);
    maybe_add_request(ending, is_aimed ? ending->node : NULL);
    add_undoing(ending, &fault, ending->now_us + length_us);
}

/* Nothing tells when the trigger will fire, so the undoing leaves it time. */
static void lie_in_wait(struct ending *ending) {
    const struct fl_trigger_point *point =
        fl_archive_any_class(ending->archive, ending->rng, &ending->generator->schedule->settings);
    if (!point)
        return;
    struct fl_step fault = draw_fault(ending, point->sort);
    fault.trigger.event = point->class_name;
    fault.trigger.count = 1;
    if (percent(ending, K("aimw", 55)))
        aim(ending, &fault, FL_SELECT_TRIGGER, NULL);
    add(ending, fault);
    add_undoing(ending, &fault, ending->now_us + draw_long(ending) + draw_gap(ending));
}

/* Steps as a whole run would have them, for a workload of that length that begins at the moment. */
static void add_random_steps(struct ending *ending, uint32_t length_us) {
    struct fl_schedule steps = {0};
    struct fl_profile profile = *ending->generator->profile; /* Borrows the lists. */
    profile.duration_us = length_us;
    fl_vary_workload(&(struct fl_generator){&steps, &profile, ending->rng}, true);
    FL_EACH (step, &steps.steps) {
        step->time_us += ending->now_us;
        add(ending, *step);
    }
    fl_schedule_free(&steps);
}

/* The steps are in the order in which they were drawn, so a fault's undoings follow it. */
static void tie_to_events(struct ending *ending, struct fl_schedule *steps, unsigned chance) {
    bool has_moved = false;
    FL_EACH (step, &steps->steps) {
        bool is_fault = fl_kind_is_fault(step->kind);
        if (!is_fault && has_moved && fl_kind_info(step->kind)->is_undo)
            step->victim = NULL;
        if (!is_fault)
            continue;
        has_moved = false;
        if (step->kind == FL_STEP_DELAY && percent(ending, K("overtake", 70)) &&
            step + 1 < steps->steps.items + steps->steps.count && step[1].kind == FL_STEP_HEAL)
            step[1].time_us = step->time_us + draw_length(ending, step);
        const struct fl_trigger_point *point =
            percent(ending, chance) ? fl_archive_any_class(ending->archive, ending->rng,
                                                           &ending->generator->schedule->settings)
                                    : NULL;
        for (int i = 0;
             point && i < 8 &&
             fl_rng_below(ending->rng, 200) >= fl_trigger_point_affinity(point->sort, step->kind);
             i++)
            point = fl_archive_any_class(ending->archive, ending->rng,
                                         &ending->generator->schedule->settings);
        if (!point)
            continue;
        step->trigger.event = point->class_name;
        step->trigger.count = 1;
        step->trigger.on = NULL;
        if (percent(ending, K("aimw", 55))) {
            aim(ending, step, FL_SELECT_TRIGGER, NULL);
            has_moved = true;
        }
    }
}

static void narrow(struct fl_rng *rng, struct fl_names *list) {
    if (list->count < 2)
        return;
    size_t count = fl_log_uniform(rng, 1, list->count);
    list->items += fl_rng_below(rng, list->count - count + 1);
    list->count = count;
}

static void swarm(const struct fl_generator *whole, struct fl_profile *profile) {
    profile->faults = fl_draw_swarm(whole);
    narrow(whole->rng, &profile->lists[FL_PROFILE_MEMBER_OPERATIONS]);
    narrow(whole->rng, &profile->lists[FL_PROFILE_OPERATIONS]);
}

/* Some faults stay for the rest of the run. */
static void drop_undoings(struct ending *ending, struct fl_schedule *steps) {
    enum fl_kind undo = fl_kind_info(fl_draw_kind(ending->generator))->undo;
    for (size_t i = steps->steps.count; undo && i-- > 0;)
        if (steps->steps.items[i].kind == undo && percent(ending, 70))
            FL_REMOVE(&steps->steps, i);
}

void fl_draw_fresh(const struct fl_generator *whole, const struct fl_archive *archive, long runs) {
    struct fl_profile profile = *whole->profile; /* Borrows the lists. */
    const struct fl_generator *generator =
        &(struct fl_generator){whole->schedule, &profile, whole->rng};
    struct ending ending = {.generator = generator, .archive = archive, .rng = whole->rng};
    if (fl_rng_below(ending.rng, runs + K("plain", 100) + 1) < (uint64_t)K("plain", 100)) {
        fl_generate_random(whole, 0);
        return;
    }
    if (percent(&ending, K("fswarm", 70)))
        swarm(whole, &profile);
    fl_schedule_add(generator->schedule, fl_draw_step(generator, FL_STEP_SEED, 0));
    fl_generate_episodes(
        generator, 0, profile.duration_us / fl_log_uniform(ending.rng, K("ilo", 3), K("ihi", 23)));
    tie_to_events(&ending, generator->schedule, K("tie", 60));
    if (percent(&ending, K("drop", 15)))
        drop_undoings(&ending, generator->schedule);
    if (percent(&ending, K("fload", 45)))
        fl_vary_workload(generator, true);
    fl_schedule_sort(generator->schedule);
}

static void add_episodes(struct ending *ending) {
    const struct fl_schedule *schedule = ending->generator->schedule;
    struct fl_schedule steps = {0};
    const struct fl_generator own = {&steps, ending->generator->profile, ending->rng};
    uint32_t time_us = 0;
    uint32_t length_us = draw_share(ending, K("dlo", 128), K("dhi", 511));
    uint32_t mean_ms = schedule->profile.duration_us / 1000 /
                       fl_log_uniform(ending->rng, K("elo", 8), K("ehi", 31));
    while ((time_us += fl_rng_between(ending->rng, 1, FL_MAX(2 * mean_ms, 1)) * 1000) < length_us)
        fl_generate_episode(&own, time_us);
    tie_to_events(ending, &steps, K("tie", 60));
    FL_EACH (step, &steps.steps) {
        step->time_us = FL_MIN(step->time_us, length_us + length_us / 4) + ending->now_us;
        add(ending, *step);
    }
    fl_schedule_free(&steps);
}

fl_kinds fl_draw_swarm(const struct fl_generator *generator) {
    struct fl_profile rest = *generator->profile; /* Borrows the lists. */
    for (uint64_t count = fl_rng_between(generator->rng, 2, K("kinds", 5)); count > 0; count--)
        rest.faults &= ~FL_KIND_BIT(
            fl_draw_kind(&(struct fl_generator){generator->schedule, &rest, generator->rng}));
    return generator->profile->faults & ~rest.faults;
}

uint32_t fl_draw_ending(const struct fl_generator *whole, const struct fl_archive *archive,
                        struct fl_pick pick) {
    const struct fl_trigger_point *point = &pick.moment->point;
    char *const *nodes = whole->profile->lists[FL_PROFILE_NODES].items;
    struct fl_profile profile = *whole->profile; /* Borrows the lists. */
    const struct fl_generator *generator =
        &(struct fl_generator){whole->schedule, &profile, whole->rng};
    if (fl_rng_below(whole->rng, 100) < (uint64_t)K("swarm", 50))
        swarm(whole, &profile);
    struct ending ending = {.generator = generator,
                            .archive = archive,
                            .pick = pick,
                            .rng = generator->rng,
                            .node = nodes[point->node],
                            .peer = point->peer < 0 ? NULL : nodes[point->peer],
                            .now_us = (point->time_us / 1000 + 1) * 1000};
    undo_prefix(&ending);
    add(&ending, fl_draw_step(generator, FL_STEP_SEED, ending.now_us));
    bool has_faults = fl_draw_kind(generator) != 0;
    if (!has_faults || percent(&ending, K("vary", 15)))
        add_random_steps(&ending, 2 * draw_long(&ending));
    if (has_faults && percent(&ending, K("first", 70)))
        strike_at_moment(&ending);
    if (has_faults && percent(&ending, K("dense", 0))) {
        add_episodes(&ending);
        return ending.last_us + draw_long(&ending);
    }
    for (long more = (long)fl_rng_below(ending.rng, K("more", 3) + 1); has_faults && more > 0;
         more--) {
        if (percent(&ending, K("ambush", 50))) {
            lie_in_wait(&ending);
        } else {
            ending.now_us += draw_gap(&ending);
            strike_later(&ending);
        }
    }
    return ending.last_us + draw_long(&ending);
}
