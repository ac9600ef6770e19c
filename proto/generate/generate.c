#include "proto/generate/generate.h"

#include "proto/generate/deliveries.h"
#include "proto/generate/workload.h"
#include "proto/selector.h"

#include <string.h>

enum { EPISODES_MAX = 4 };

static bool is_stable(const char *selector) {
    return !fl_selector_mentions(selector, FL_SELECT_TRIGGER) &&
           !fl_selector_mentions(selector, FL_SELECT_PREVIOUS);
}

/* The profile does not say which operation reverses which, so any may follow on the same member. */
struct fl_step fl_draw_undoing(const struct fl_generator *generator, const struct fl_step *fault) {
    bool nameable = fault->victim && is_stable(fault->victim);
    if (fault->kind == FL_STEP_ADMIN) {
        const char *name = nameable ? fl_draw_undo_operation(generator) : NULL;
        return (struct fl_step){
            .kind = name ? FL_STEP_ADMIN : 0, .name = name, .victim = fault->victim};
    }
    const struct fl_kind_info *info = fl_kind_info(fault->kind);
    struct fl_step undoing = {.kind = info->undo};
    if (nameable && info->victims_are != FL_VICTIMS_BRIDGE && fl_rng_one_in(generator->rng, 2))
        undoing.victim = fault->victim;
    return undoing;
}

static bool is_many(const char *selector) {
    return selector && (fl_selector_mentions(selector, FL_SELECT_ALL) || strpbrk(selector, ",:"));
}

/* What would outlast the workload is left to the end of the run, which undoes all. */
static void add_if_in_time(const struct fl_generator *generator, struct fl_step step,
                           uint64_t time_us) {
    step.time_us = time_us;
    if (step.kind && time_us < generator->profile->duration_us)
        fl_schedule_add(generator->schedule, step);
}

static void add_with_undoing(const struct fl_generator *generator, struct fl_step fault) {
    if (fl_rng_one_in(generator->rng, 6))
        fl_draw_trigger(generator, &fault);
    fl_schedule_add(generator->schedule, fault);

    uint64_t time_us = fault.time_us;
    if (is_many(fault.victim) && fl_rng_one_in(generator->rng, 2)) {
        /* Some come back first, and go on without the others. */
        struct fl_step partial = {.kind = fl_kind_info(fault.kind)->undo,
                                  .victim = fl_draw_subset(generator)};
        time_us +=
            fl_rng_one_in(generator->rng, 2) ? fl_draw_moment(generator) : fl_draw_span(generator);
        add_if_in_time(generator, partial, time_us);
    }
    time_us += fl_draw_span(generator);
    add_if_in_time(generator, fl_draw_undoing(generator, &fault), time_us);
}

bool fl_generate_fault(const struct fl_generator *generator, uint32_t time_us) {
    enum fl_kind kind = fl_draw_kind(generator);
    if (kind)
        add_with_undoing(generator, fl_draw_step(generator, kind, time_us));
    return kind != 0;
}

/* A second fault of the same family mostly hides or repeats the first. */
static enum fl_kind draw_other_kind(const struct fl_generator *generator, enum fl_kind first) {
    enum fl_kind kind = fl_draw_kind(generator);
    bool alike = kind && fl_kind_info(kind)->undo == fl_kind_info(first)->undo;
    return alike ? fl_draw_kind(generator) : kind;
}

bool fl_generate_sequel(const struct fl_generator *generator, struct fl_step first) {
    enum fl_kind kind = draw_other_kind(generator, first.kind);
    if (!kind)
        return false;
    /* Just before an undoing is as telling as just after. */
    int64_t gap = fl_draw_moment(generator);
    if (fl_kind_info(first.kind)->is_undo && fl_rng_one_in(generator->rng, 2))
        gap = -gap;
    struct fl_step sequel =
        fl_draw_step(generator, kind, fl_clamp_time(generator, first.time_us + gap));
    if (gap > 0 && first.kind != FL_STEP_ADMIN && kind != FL_STEP_ADMIN && sequel.victim &&
        fl_rng_one_in(generator->rng, 2))
        sequel.victim = FL_SELECT_PREVIOUS;
    add_with_undoing(generator, sequel);
    return true;
}

bool fl_generate_episode(const struct fl_generator *generator, uint32_t time_us) {
    size_t start = generator->schedule->steps.count;
    if (!fl_generate_fault(generator, time_us))
        return false;
    size_t end = generator->schedule->steps.count;
    if (!fl_rng_one_in(generator->rng, 3))
        fl_generate_sequel(generator, generator->schedule->steps.items[start]);
    /* Recovery is as delicate as failure, so this one may follow the undoing instead. */
    if (fl_rng_one_in(generator->rng, 3))
        fl_generate_sequel(generator, generator->schedule->steps.items[end - 1]);
    return true;
}

void fl_generate_schedule(const struct fl_generator *generator) {
    if (fl_profile_delivers(generator->profile)) {
        fl_generate_deliveries(generator);
        return;
    }
    fl_schedule_add(generator->schedule, fl_draw_step(generator, FL_STEP_SEED, 0));
    /* Each episode starts in a slot of its own, so that the cluster often recovers in between. */
    uint64_t episodes = fl_rng_between(generator->rng, 1, EPISODES_MAX);
    for (uint64_t episode = 0; episode < episodes; episode++) {
        uint64_t slot_us = episode * generator->profile->duration_us;
        uint64_t time_ms = (slot_us + fl_draw_time(generator) / 2) / episodes / 1000;
        fl_generate_episode(generator, time_ms * 1000);
    }
    fl_maybe_vary_workload(generator, true);
    fl_schedule_sort(generator->schedule);
}
