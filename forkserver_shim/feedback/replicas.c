#include "feedback/replicas.h"

#include "feedback/counters.h"

#include <stdlib.h>

enum { FAR = 4 };      /* A lag that ordinary replication seldom has. */
enum { LAGS_MAX = 3 }; /* Of the counters in which one node lags, no more are told apart. */

/* Counters that need no number in any event: how many requests had succeeded when the node last did
 * this. */
enum { SYNCED = 1, WROTE, HEARD };

enum health { WELL, CUT_OFF, DOWN };

struct node {
    uint64_t role;
    bool is_down, is_unsynced;
    fl_kinds cut_off; /* The undoings that it waits for. */
    uint64_t senders; /* A bit for each node from which a message is on its way. */
    uint64_t lags;    /* A bit for each counter in which it does. */
    bool is_far;
    uint64_t outline, detail; /* Its descriptions, as they were last shown. */
};

struct fl_replicas {
    struct fl_counters counters;
    int64_t served;
    bool has_fields;
    int node_count;
    struct node nodes[];
};

struct fl_replicas *fl_replicas_create(int node_count) {
    struct fl_replicas *replicas = fl_alloc(sizeof *replicas + node_count * sizeof(struct node));
    replicas->node_count = node_count;
    replicas->counters.values = fl_alloc(node_count * sizeof *replicas->counters.values);
    return replicas;
}

void fl_replicas_destroy(struct fl_replicas *replicas) {
    if (replicas)
        free(replicas->counters.values);
    free(replicas);
}

void fl_replicas_begin(struct fl_replicas *replicas) {
    replicas->counters.reads_logs = !replicas->has_fields;
}

void fl_replicas_served(struct fl_replicas *replicas) {
    replicas->served++;
}

/* ---- The numbers in an event ---- */

static int sign_of(int64_t difference) {
    return (difference > 0) - (difference < 0);
}

/* -2 to 2, in which 1 is exactly that. */
static int grade_of(int64_t difference) {
    return (int)FL_MIN(FL_MAX(difference, -2), 2);
}

static void show_readings(const struct fl_sighting *sighting, const struct fl_reading *readings,
                          size_t count, struct fl_firsts *firsts) {
    uint64_t type = fl_mix(sighting->class_hash, sighting->role_hash), all = type;
    for (size_t i = 0; i < count; i++) {
        const struct fl_reading *reading = &readings[i];
        int behind = reading->behind >= FAR ? 2 : reading->behind > 0;
        uint64_t field = fl_mix(type, reading->name);
        fl_firsts_add(firsts, FL_FAMILY_FIELD,
                      fl_mix(field, grade_of(reading->above_own) * 4 + behind));
        all = fl_mix(all, sign_of(reading->above_own) * 2 + (behind > 0));
        for (size_t j = 0; j < i && !sighting->is_undeclared_line; j++)
            fl_firsts_add(firsts, FL_FAMILY_FIELD,
                          fl_mix(fl_mix(field, readings[j].name),
                                 grade_of(reading->value - readings[j].value)));
    }
    if (count > 1)
        fl_firsts_add(firsts, FL_FAMILY_FIELDS, all);
}

/* ---- The nodes ---- */

static enum health health_of(const struct node *node) {
    return node->is_down ? DOWN : node->cut_off ? CUT_OFF : WELL;
}

static void take_fault(struct node *node, const struct fl_sighting *sighting) {
    const struct fl_kind_info *info = sighting->fault;
    if (info->is_undo)
        node->cut_off &= ~FL_KIND_BIT(sighting->fault_kind);
    else if (info->traits & FL_CUTS_OFF || info->undo == FL_STEP_RESUME)
        node->cut_off |= FL_KIND_BIT(info->undo);
}

/* Returns true if a counter has risen. */
static bool take_event(struct fl_replicas *replicas, const struct fl_sighting *sighting) {
    const struct fl_event *event = sighting->event;
    struct node *node = &replicas->nodes[event->machine];
    uint64_t done = 0;
    node->role = sighting->role_hash;
    if (sighting->fault) {
        take_fault(node, sighting);
    } else if (event->kind == FL_EVENT_START || event->kind == FL_EVENT_EXIT) {
        node->is_down = event->kind == FL_EVENT_EXIT;
        node->cut_off &= ~FL_KIND_BIT(FL_STEP_RESUME);
    } else if (event->kind == FL_EVENT_DISK) {
        node->is_unsynced = !fl_class_matches("fsync", event->class_name);
        done = node->is_unsynced ? WROTE : SYNCED;
    } else if (sighting->is_between_nodes && event->kind == FL_EVENT_SEND) {
        replicas->nodes[event->peer].senders |= UINT64_C(1) << event->machine;
    } else if (sighting->is_between_nodes) {
        node->senders &= ~(UINT64_C(1) << event->peer);
        done = HEARD;
    }
    return done && replicas->counters.reads_logs &&
           fl_counters_raise(&replicas->counters, done, event->machine, replicas->served);
}

/* Replicas are in conflict if none is ahead in everything, so that some node has to give way. */
static int measure_lags(struct fl_replicas *replicas) {
    const struct fl_counters *counters = &replicas->counters;
    int disagreement = 0;
    bool has_conflict = true;
    for (int index = 0; index < replicas->node_count; index++) {
        struct node *node = &replicas->nodes[index];
        node->lags = 0;
        node->is_far = false;
        for (size_t i = 0; i < counters->count; i++) {
            int64_t lag = counters->items[i].highest + 1 - counters->values[index][i];
            if (lag > 0 && counters->values[index][i] > 0 &&
                fl_counter_is_current(counters, &counters->items[i])) {
                node->lags |= UINT64_C(1) << i;
                node->is_far |= lag >= FAR;
            }
        }
        disagreement += FL_MIN(__builtin_popcountll(node->lags), LAGS_MAX) + node->is_far;
        has_conflict &= node->lags != 0;
    }
    return FL_MIN(disagreement + 3 * has_conflict, FL_DISAGREEMENT_MAX);
}

static void show_nodes(struct fl_replicas *replicas, struct fl_firsts *firsts) {
    uint64_t changed = 0, all = 0;
    for (int index = 0; index < replicas->node_count; index++) {
        struct node *node = &replicas->nodes[index];
        uint64_t part = fl_mix(node->role, health_of(node));
        uint64_t outline = fl_mix(part, (node->lags != 0) + node->is_far);
        int lags = FL_MIN(__builtin_popcountll(node->lags), LAGS_MAX);
        uint64_t detail = fl_mix(outline, lags * 4 + node->is_unsynced * 2 + (node->senders != 0));
        if (detail != node->detail)
            fl_firsts_add(firsts, FL_FAMILY_REPLICAS, detail);
        changed |= (uint64_t)(outline != node->outline) << index;
        node->outline = outline;
        node->detail = detail;
        all += outline;
    }
    if (changed)
        fl_firsts_add(firsts, FL_FAMILY_CLUSTER, all);
    for (; changed; changed &= changed - 1) {
        const struct node *node = &replicas->nodes[__builtin_ctzll(changed)];
        for (const struct node *other = replicas->nodes;
             other < replicas->nodes + replicas->node_count; other++) {
            uint64_t one =
                fl_mix(fl_mix(node->role, health_of(node)), !(node->lags & ~other->lags));
            uint64_t two =
                fl_mix(fl_mix(other->role, health_of(other)), !(other->lags & ~node->lags));
            if (other != node)
                fl_firsts_add(firsts, FL_FAMILY_REPLICAS, one + two);
        }
    }
}

void fl_replicas_follow(struct fl_replicas *replicas, const struct fl_sighting *sighting,
                        struct fl_firsts *firsts) {
    struct fl_reading readings[FL_READINGS_MAX];
    bool rose = take_event(replicas, sighting);
    size_t count = fl_counters_read(&replicas->counters, sighting, readings, &rose);
    replicas->has_fields |= count > 0;
    if (rose)
        firsts->disagreement = measure_lags(replicas);
    show_readings(sighting, readings, count, firsts);
    if (rose || !sighting->is_undeclared_line)
        show_nodes(replicas, firsts);
}
