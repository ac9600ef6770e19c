#include "mutator/bonus.h"

#include "mutator/deliveries.h"
#include "proto/generate/baselines.h"
#include "proto/generate/deliveries.h"

enum {
    MUTANTS_PER_STATE = 3,
    MUTANTS_MAX = 60,
    TRY_ANY_WAY_ONE_IN = 4, /* So that the yields of the others stay known. */
};

struct fl_bonus *fl_bonus_find(struct fl_shared_state *shared, const void *input, size_t size) {
    uint64_t hash = fl_input_hash(input, size);
    struct fl_bonus *bonus = shared ? &shared->bonuses[hash % FL_BONUS_SLOTS] : NULL;
    return bonus && bonus->input_hash == hash && bonus->states > 0 ? bonus : NULL;
}

uint32_t fl_bonus_claim(struct fl_bonus *bonus) {
    if (!bonus || bonus->paid)
        return 0;
    bonus->paid = true;
    return FL_MIN((uint64_t)MUTANTS_PER_STATE * bonus->states, (uint64_t)MUTANTS_MAX);
}

/* While most states are still unknown, a fresh schedule finds more than any mutant, which repeats
 * part of its parent. Later only the parents lead to new ones. */
enum fl_way fl_way_draw(const struct fl_shared_state *shared, struct fl_rng *rng) {
    if (!shared || !fl_guides_has(shared->guides, FL_GUIDE_MODEL) ||
        fl_guides_with(shared->guides, FL_GUIDE_CHOOSES) || shared->only_swaps)
        return FL_WAY_MUTATE;
    enum fl_way best = FL_WAY_MUTATE;
    if (fl_rng_one_in(rng, TRY_ANY_WAY_ONE_IN))
        return fl_rng_below(rng, FL_WAYS);
    for (enum fl_way way = 0; way < FL_WAYS; way++) {
        struct fl_yield a = shared->yields[way], b = shared->yields[best];
        if ((a.states + UINT64_C(1)) * (b.runs + 1) > (b.states + UINT64_C(1)) * (a.runs + 1))
            best = way;
    }
    return best;
}

/* The first undoing of each kind stays, or the rest of the run might stand still. */
static void cut_after(struct fl_schedule *schedule, uint32_t time_us) {
    fl_kinds undone = 0;
    size_t kept = 0;
    FL_EACH (step, &schedule->steps) {
        bool undoes = fl_kind_info(step->kind)->is_undo && !(undone & FL_KIND_BIT(step->kind));
        if (step->time_us > time_us && undoes)
            undone |= FL_KIND_BIT(step->kind);
        if (step->time_us <= time_us || undoes)
            schedule->steps.items[kept++] = *step;
    }
    schedule->steps.count = kept;
}

bool fl_bonus_branch(const struct fl_mutant *mutant, const struct fl_bonus *bonus) {
    const struct fl_generator *generator = &mutant->generator;
    if (!bonus)
        return false;
    /* The earlier of two, as more of the run is then new. */
    size_t known = FL_MIN(bonus->states, FL_BONUS_TIMES);
    uint32_t one = bonus->times_us[fl_rng_below(generator->rng, known)];
    uint32_t other = bonus->times_us[fl_rng_below(generator->rng, known)];
    uint32_t time_us = FL_MIN(one, other);
    if (fl_profile_delivers(generator->profile))
        return fl_redraw_deliveries_after(mutant, time_us);
    if (time_us >= fl_faults_end(generator->profile) || !fl_draw_kind(generator))
        return false;
    cut_after(generator->schedule, time_us);
    fl_generate_episodes(generator, time_us + 1, 0);
    fl_schedule_sort(generator->schedule);
    return true;
}
