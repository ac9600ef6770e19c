/* typing.h: gives a timeline's events the types by which summaries know them.
 * A type is a class. For a fault or an exit it is the class together with the node's role, since
 * killing a leader and killing a follower are different things. */
#ifndef FL_FEEDBACK_TYPING_H
#define FL_FEEDBACK_TYPING_H

#include "feedback/summary.h"
#include "timeline/timeline.h"

/* Bounds the pairs of a run. Types that first occur later are left out. */
enum { FL_TYPES_MAX = 512 };

struct fl_event_type {
    uint64_t hash; /* The same in every run. */
    size_t count;  /* Of its events since time 0. */
};

struct fl_typing {
    struct fl_summary_input input; /* All events since time 0. */
    struct fl_event_type types[FL_TYPES_MAX];
    int *event_types; /* Private. */
};

/* The result points into the timeline, which must not grow meanwhile. */
struct fl_typing *fl_typing_create(const struct fl_timeline *timeline);
void fl_typing_destroy(struct fl_typing *typing);

/* A hash of what is said about two types, in that order. */
uint64_t fl_typing_pair(const struct fl_typing *typing, uint64_t relation, int before, int after);

#endif
