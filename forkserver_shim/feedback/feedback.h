/* feedback.h: guides, each of which turns a finished timeline into features for AFL's bitmap. */
#ifndef FL_FEEDBACK_FEEDBACK_H
#define FL_FEEDBACK_FEEDBACK_H

#include "proto/base/error.h"
#include "timeline/timeline.h"

#define FL_GUIDES_DEFAULT "hb"

/* A set of guides. All zeroes gives no features. */
struct fl_guides {
    unsigned bits;
};

/* Distinct, evenly spread hashes, in an order that depends only on the run. Free `items`. */
struct fl_features {
    uint64_t *items;
    size_t count, capacity;
};

/* Reads names joined by commas. A guide that is unknown or not available is an error. */
int fl_guides_parse(const char *names, struct fl_guides *guides, struct fl_error *err);

/* Appends the features of the events since time 0. `random` has none. */
void fl_feedback_collect(struct fl_guides guides, const struct fl_timeline *timeline,
                         struct fl_features *features);

/* Fills the empty `states` with a hash of each abstract state that the run visited since time 0,
 * whatever the guides. */
void fl_feedback_states(const struct fl_timeline *timeline, struct fl_features *states);

#endif
