/* actions.h: what the agent can do next, and how likely it is to before anything has been learnt.
 */
#pragma once

#include "nemesis/nemesis.h"
#include "proto/exchange/trigger_point.h"
#include "search/learner.h"
#include "target/target.h"

enum fl_health {
    FL_HEALTHY,
    FL_DEGRADED,   /* Some node is impaired. */
    FL_LEADERLESS, /* No node that is not impaired holds the target's first role. */
    FL_STUCK,      /* Those that are not impaired are no majority. */
    FL_HEALTHS,
};

enum fl_effect {
    FL_EFFECT_NOTHING,
    FL_EFFECT_CUT,  /* A fault that may cut a node off, and leaves it running. */
    FL_EFFECT_HALT, /* One that stops a node, or its disk. */
    FL_EFFECT_OPERATION,
    FL_EFFECT_OTHER_FAULT, /* Any other fault. */
    FL_EFFECT_REPAIR,      /* An undoing for a node that is impaired. */
    FL_EFFECT_OTHER_UNDO,  /* Any other undoing. */
    FL_EFFECTS,
};

/* The cluster at the moment of a decision. */
struct fl_situation {
    struct fl_active_faults nodes[FL_NODES_MAX];
    size_t node_count;
    enum fl_health health;
    uint64_t hash; /* Of what impairs the nodes, and which of them hold the first role. */
    enum fl_effect last_effect;
    bool freshly_cut;                     /* The cluster has had no time to notice the last cut. */
    bool freshly_delayed;                 /* The last action was a delay. */
    bool starved;                         /* It has long served no request. */
    const struct fl_trigger_point *point; /* The event at hand, or NULL. */
    int here; /* Its node, or else the last one that was aimed at, or -1. */
};

struct fl_actions;

/* For one run. The generator must outlive the result. Each run favours some faults of its own,
 * because bugs that need one fault several times are otherwise out of reach. */
struct fl_actions *fl_actions_create(const struct fl_generator *generator);
void fl_actions_destroy(struct fl_actions *actions);

/* An option for each action. They last until the next call. */
const struct fl_option_weight *
fl_actions_weigh(struct fl_actions *actions, const struct fl_situation *situation, size_t *count);
enum fl_effect fl_actions_effect(const struct fl_actions *actions, size_t index,
                                 const struct fl_situation *situation);
/* The step for the action at that index, without time or trigger. Its kind is 0 for doing nothing.
 */
struct fl_step fl_actions_step(const struct fl_actions *actions, size_t index,
                               const struct fl_situation *situation);
