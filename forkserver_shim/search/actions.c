#include "search/actions.h"

#include "proto/selector.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum aim {
    AIM_HERE,   /* The node of the situation. */
    AIM_LEADER, /* The holder of the target's first role. */
    AIM_ANY,    /* One node. For an undoing, another that needs it. */
    AIM_MANY,   /* Several nodes. For an undoing, all. */
    AIM_PEER,   /* The node with which that of the trigger point has just exchanged a message. */
    AIMS,
};

struct action {
    enum fl_kind kind; /* 0 for doing nothing. */
    bool undoes;
    enum aim aim;
    const char *operation;
    bool has_subject;
    double weight; /* In this run. */
};

struct fl_actions {
    const struct fl_generator *generator;
    double favours[FL_EFFECTS]; /* In this run. */
    FL_VEC(struct action) list;
    FL_VEC(struct fl_option_weight) options;
};

static const struct fl_names *listed(const struct fl_actions *actions, enum fl_profile_list list) {
    return &actions->generator->profile->lists[list];
}

static void add(struct fl_actions *actions, struct action action) {
    const char *operation = action.operation ? action.operation : "";
    uint64_t seed = action.undoes << 16 | action.kind << 8 | action.aim;
    FL_PUSH(&actions->list, action);
    FL_PUSH(&actions->options, (struct fl_option_weight){.name = XXH3_64bits_withSeed(
                                                             operation, strlen(operation), seed)});
}

static bool can_aim(const struct fl_actions *actions, const struct action *fault) {
    bool of_cluster = fl_kind_info(fault->kind)->victims_are == FL_VICTIMS_CLUSTER;
    if (of_cluster || (fault->operation && !fault->has_subject))
        return fault->aim == AIM_ANY || (fault->operation && fault->aim == AIM_HERE);
    if (fault->aim == AIM_PEER)
        return !fault->operation;
    if (fault->aim == AIM_MANY)
        return !fault->operation && fl_most_victims(actions->generator, fault->kind) > 1;
    return fault->aim != AIM_LEADER || listed(actions, FL_PROFILE_ROLES)->count > 0;
}

/* Half the faults are all but left out of a run. */
static double draw_favour(const struct fl_actions *actions) {
    return fl_rng_one_in(actions->generator->rng, 2) ? 10 : 1;
}

static void add_fault(struct fl_actions *actions, struct action fault) {
    for (fault.aim = 0; fault.aim < AIMS; fault.aim++) {
        if (can_aim(actions, &fault))
            add(actions, fault);
    }
}

static void add_operations(struct fl_actions *actions, double weight) {
    const struct fl_names *plain = listed(actions, FL_PROFILE_OPERATIONS);
    const struct fl_names *of_members = listed(actions, FL_PROFILE_MEMBER_OPERATIONS);
    double each = weight / (double)(plain->count + of_members->count);
    struct action fault = {.kind = FL_STEP_ADMIN};
    FL_EACH (name, plain) {
        fault.operation = *name;
        fault.weight = each * draw_favour(actions);
        add_fault(actions, fault);
    }
    fault.has_subject = true;
    FL_EACH (name, of_members) {
        fault.operation = *name;
        fault.weight = each * draw_favour(actions);
        add_fault(actions, fault);
    }
    /* These also bring in a node that was never a member. */
    fault.weight = each / 2;
    FL_EACH (name, listed(actions, FL_PROFILE_UNDO_OPERATIONS)) {
        fault.operation = *name;
        add_fault(actions, fault);
    }
}

struct fl_actions *fl_actions_create(const struct fl_generator *generator) {
    struct fl_actions *actions = fl_alloc(sizeof *actions);
    actions->generator = generator;
    static const double favours[] = {0.15, 1, 1, 2};
    for (enum fl_effect effect = 0; effect < FL_EFFECTS; effect++)
        actions->favours[effect] = effect == FL_EFFECT_REPAIR
                                       ? 1
                                       : favours[fl_rng_below(generator->rng, FL_COUNT(favours))];
    add(actions, (struct action){0});
    add(actions, (struct action){.kind = FL_STEP_ADMIN, .undoes = true, .aim = AIM_ANY});
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        double weight = fl_kind_weight(generator, kind);
        if (fl_kind_info(kind)->is_undo) {
            add(actions, (struct action){.kind = kind, .undoes = true, .aim = AIM_HERE});
            add(actions, (struct action){.kind = kind, .undoes = true, .aim = AIM_ANY});
            add(actions, (struct action){.kind = kind, .undoes = true, .aim = AIM_MANY});
        } else if (weight > 0 && kind == FL_STEP_ADMIN) {
            add_operations(actions, weight);
        } else if (weight > 0) {
            add_fault(actions,
                      (struct action){.kind = kind, .weight = weight * draw_favour(actions)});
        }
    }
    return actions;
}

void fl_actions_destroy(struct fl_actions *actions) {
    free(actions->list.items);
    free(actions->options.items);
    free(actions);
}

static enum fl_effect effect_of(enum fl_kind fault) {
    if (fl_kind_has(fault, FL_CUTS_OFF))
        return FL_EFFECT_CUT;
    if (fl_kind_has(fault, FL_OPERATION))
        return FL_EFFECT_OPERATION;
    return fl_kind_has(fault, FL_TAKES_OUT) ? FL_EFFECT_HALT : FL_EFFECT_OTHER_FAULT;
}

static double fault_weight(const struct action *fault, const struct fl_situation *situation) {
    static const double at_point[AIMS] = {0.56, 0.1, 0.05, 0.14, 0.15};
    static const double of_cut[AIMS] = {0.05, 0.7, 0.2, 0.05};
    static const double of_halt[AIMS] = {0.25, 0.35, 0.15, 0.25};
    static const double of_operation[AIMS] = {0.35, 0.15, 0.5};
    static const double of_nuisance[AIMS] = {0.1, 0.35, 0.2, 0.35};
    if ((fault->aim == AIM_HERE && situation->here < 0) ||
        (fault->aim == AIM_PEER && (!situation->point || situation->point->peer < 0)))
        return 0;
    enum fl_effect effect = effect_of(fault->kind);
    if (situation->point && effect != FL_EFFECT_OPERATION)
        return fault->weight * at_point[fault->aim] *
               fl_trigger_point_affinity(situation->point->sort, fault->kind) / 100;
    return fault->weight * (effect == FL_EFFECT_CUT         ? of_cut
                            : effect == FL_EFFECT_HALT      ? of_halt
                            : effect == FL_EFFECT_OPERATION ? of_operation
                                                            : of_nuisance)[fault->aim];
}

static bool needs(const struct fl_active_faults *node, enum fl_kind undo) {
    return undo == FL_STEP_ADMIN ? node->owed_operation != NULL
                                 : node->undoings & FL_KIND_BIT(undo);
}

struct rating {
    enum fl_effect effect;
    double weight; /* Among the actions of its sort. A total below 1 makes the sort less likely. */
};

static bool may_undo(const struct action *undo, const struct fl_situation *situation, size_t node) {
    bool here = (int)node == situation->here;
    return needs(&situation->nodes[node], undo->kind) &&
           (undo->aim == AIM_MANY || undo->kind == FL_STEP_ADMIN ||
            here == (undo->aim == AIM_HERE));
}

static struct rating rate_undoing(const struct action *undo, const struct fl_situation *situation) {
    size_t needy = 0;
    bool relieves = false;
    for (size_t node = 0; node < situation->node_count; node++) {
        needy += may_undo(undo, situation, node);
        if (may_undo(undo, situation, node) &&
            (situation->starved || situation->nodes[node].impairments & FL_KIND_BIT(undo->kind)))
            relieves = true;
    }
    /* For a single node, one and all are the same. */
    bool idle = needy < (undo->aim == AIM_MANY ? 2U : 1U);
    double weight = undo->kind == FL_STEP_HEAL && undo->aim == AIM_MANY ? 3 : 1;
    if (undo->kind == FL_STEP_HEAL && situation->freshly_cut)
        weight *= 0.03;
    if (undo->kind == FL_STEP_HEAL && !relieves && !situation->freshly_delayed)
        weight *= 0.15;
    return (struct rating){relieves ? FL_EFFECT_REPAIR : FL_EFFECT_OTHER_UNDO, idle ? 0 : weight};
}

static struct rating rate(const struct action *action, const struct fl_situation *situation) {
    if (!action->kind)
        return (struct rating){FL_EFFECT_NOTHING, 1};
    if (action->undoes)
        return rate_undoing(action, situation);
    return (struct rating){effect_of(action->kind), fault_weight(action, situation)};
}

enum fl_effect fl_actions_effect(const struct fl_actions *actions, size_t index,
                                 const struct fl_situation *situation) {
    return rate(&actions->list.items[index], situation).effect;
}

/* Little happens in a cluster that is healthy, and nothing in one that is stuck. */
static double share_of(enum fl_effect effect, const struct fl_situation *situation) {
    /* Nothing, cut, halt, operation, nuisance, relief, tidying. */
    static const double at_time[FL_HEALTHS][FL_EFFECTS] = {
        [FL_HEALTHY] = {1, 33, 40, 16, 17, 0, 6},
        [FL_DEGRADED] = {2, 7, 21, 14, 9, 50, 4},
        [FL_LEADERLESS] = {8, 2, 15, 22, 16, 40, 2},
        [FL_STUCK] = {1, 1, 3, 3, 4, 88, 1},
    };
    static const double at_point[FL_HEALTHS][FL_EFFECTS] = {
        [FL_HEALTHY] = {0, 27, 78, 10, 8, 0, 2},
        [FL_DEGRADED] = {0, 13, 60, 9, 6, 29, 2},
        [FL_LEADERLESS] = {0, 8, 52, 14, 10, 30, 2},
        [FL_STUCK] = {0, 3, 22, 8, 6, 65, 2},
    };
    double share = (situation->point ? at_point : at_time)[situation->health][effect];
    /* After a short delay, later messages overtake those that it has held up. */
    if (effect == FL_EFFECT_OTHER_UNDO && situation->freshly_delayed)
        return 100;
    /* A restart tests what the node has stored, however soon it comes. */
    return effect == FL_EFFECT_REPAIR && situation->last_effect == FL_EFFECT_HALT ? 6 * share
                                                                                  : share;
}

const struct fl_option_weight *
fl_actions_weigh(struct fl_actions *actions, const struct fl_situation *situation, size_t *count) {
    double totals[FL_EFFECTS] = {0};
    *count = actions->list.count;
    FL_EACH (action, &actions->list) {
        struct rating rating = rate(action, situation);
        totals[rating.effect] += rating.weight;
    }
    for (size_t i = 0; i < *count; i++) {
        struct rating rating = rate(&actions->list.items[i], situation);
        actions->options.items[i].prior = rating.weight / FL_MAX(totals[rating.effect], 1) *
                                          share_of(rating.effect, situation) *
                                          actions->favours[rating.effect];
    }
    return actions->options.items;
}

static const char *node_name(const struct fl_actions *actions, int node) {
    return node < 0 ? NULL : listed(actions, FL_PROFILE_NODES)->items[node];
}

static struct fl_step undo_step(const struct fl_actions *actions, const struct action *undo,
                                const struct fl_situation *situation) {
    struct fl_step step = {.kind = undo->kind};
    uint64_t needy = 0;
    for (size_t node = 0; node < situation->node_count && undo->aim != AIM_MANY; node++) {
        if (may_undo(undo, situation, node) && fl_rng_one_in(actions->generator->rng, ++needy)) {
            step.victim = node_name(actions, (int)node);
            step.name = undo->kind == FL_STEP_ADMIN ? situation->nodes[node].owed_operation : NULL;
        }
    }
    return step;
}

static const char *draw_many(const struct fl_actions *actions, enum fl_kind kind) {
    const struct fl_generator *generator = actions->generator;
    size_t most = fl_most_victims(generator, kind);
    return fl_draw_named(generator, fl_rng_one_in(generator->rng, 2)
                                        ? most
                                        : fl_rng_between(generator->rng, 2, most));
}

/* Seldom a node that is still changed by another operation, as that is mostly refused. */
static const char *draw_subject(const struct fl_actions *actions, const struct action *operation,
                                const struct fl_situation *situation) {
    int chosen = 0;
    uint64_t total = 0;
    for (int node = 0; node < (int)situation->node_count; node++) {
        const char *owed = situation->nodes[node].owed_operation;
        uint64_t weight = owed && strcmp(owed, operation->operation) != 0 ? 1 : 8;
        total += weight;
        if (fl_rng_below(actions->generator->rng, total) < weight)
            chosen = node;
    }
    return node_name(actions, chosen);
}

static struct fl_step fault_step(const struct fl_actions *actions, const struct action *fault,
                                 const struct fl_situation *situation) {
    const struct fl_generator *generator = actions->generator;
    struct fl_step step = {.kind = fault->kind, .name = fault->operation};
    fl_draw_value(generator, &step);
    if (step.kind == FL_STEP_DELAY && fl_rng_one_in(generator->rng, 2))
        step.value = fl_draw_span(generator);
    const char *here = node_name(actions, situation->here);
    const char *node = fault->aim == AIM_LEADER ? listed(actions, FL_PROFILE_ROLES)->items[0]
                       : fault->aim == AIM_MANY ? draw_many(actions, fault->kind)
                                                : fl_draw_named(generator, 1);
    if (fault->operation) {
        if (fault->has_subject)
            step.victim = fault->aim == AIM_LEADER ? node : draw_subject(actions, fault, situation);
        step.peer = fault->aim == AIM_HERE ? here : NULL;
    } else if (fault->aim == AIM_PEER) {
        fl_aim_step(generator, &step, node_name(actions, situation->point->peer), here);
    } else if (fault->aim == AIM_HERE) {
        fl_aim_step(generator, &step, here,
                    situation->point ? node_name(actions, situation->point->peer) : NULL);
    } else {
        fl_aim_step(generator, &step, node, NULL);
    }
    return step;
}

struct fl_step fl_actions_step(const struct fl_actions *actions, size_t index,
                               const struct fl_situation *situation) {
    const struct action *action = &actions->list.items[index];
    if (!action->kind)
        return (struct fl_step){0};
    return action->undoes ? undo_step(actions, action, situation)
                          : fault_step(actions, action, situation);
}
