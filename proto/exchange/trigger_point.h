/* trigger_point.h: an event of a run at which a fault can be aimed. */
#pragma once

#include "proto/generate/generate.h"

enum { FL_POINT_CLASS_BYTES = 64 };

enum fl_point_sort {
    FL_POINT_NONE,
    FL_POINT_SEND,
    FL_POINT_RECEIVE,
    FL_POINT_DISK,
    FL_POINT_OTHER
};

/* Plain data, which files hold as it is. */
struct fl_trigger_point {
    uint64_t kind;        /* A hash of its class and its circumstances; the same in every run. */
    uint32_t occurrences; /* Of the kind in the run. The rest is about the first. */
    uint32_t time_us;
    uint32_t since_us; /* It is event number `count` of its class on its node from this time on. */
    uint16_t count;
    /* Positions among the target's nodes. `node` has just exchanged a message with `peer`, or that
     * is -1. */
    int8_t node, peer;
    uint8_t sort;
    char class_name[FL_POINT_CLASS_BYTES];
};

/* All zeroes is empty. Free `items`. */
struct fl_trigger_points {
    struct fl_trigger_point *items;
    size_t count, capacity;
};

/* How much likelier than elsewhere that fault is to matter at such an event, in percent. */
unsigned fl_trigger_point_affinity(enum fl_point_sort sort, enum fl_kind kind);

/* Makes the step wait for the trigger point. The profile must have the trigger point's nodes. */
void fl_trigger_point_await(const struct fl_generator *generator,
                            const struct fl_trigger_point *point, struct fl_step *step);
/* Turns a fault against the node called `node`, and one of a link perhaps against its link to
 * `peer`, which may be NULL. An operation is sent to the node instead. */
void fl_aim_step(const struct fl_generator *generator, struct fl_step *step, const char *node,
                 const char *peer);
