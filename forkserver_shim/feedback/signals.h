/* signals.h: reads a timeline with the signals that the guides want, and knows at which event each
 * feature first occurred. The timeline may grow between calls, so a checkpoint can do its share. */
#pragma once

#include "feedback/features.h"
#include "proto/exchange/guides.h"
#include "proto/exchange/moments.h"
#include "timeline/hit.h"
#include "timeline/timeline.h"

struct fl_signals;

/* The timeline must be past time 0, or finished. */
struct fl_signals *fl_signals_create(const struct fl_timeline *timeline, fl_guide_set guides);
/* Accepts NULL. */
void fl_signals_destroy(struct fl_signals *signals);

/* Takes in the events before position `end`. */
void fl_signals_advance(struct fl_signals *signals, size_t end);

/* Is told when a run first had each feature, and says whether that moment is worth describing. */
struct fl_moment_filter {
    void *context;
    /* NULL wants none. */
    bool (*wants)(void *context, uint64_t feature, uint32_t time_us);
};

/* Each appends the features up to where the signals have come, and the moments that are wanted, at
 * most one for each event and family. */
void fl_signals_collect(const struct fl_signals *signals, struct fl_moment_filter filter,
                        struct fl_features *features, struct fl_moments *moments);
/* For features from outside the timeline. `hits` may be NULL. */
void fl_signals_collect_hits(const struct fl_signals *signals, const struct fl_hits *hits,
                             enum fl_family family, struct fl_moment_filter filter,
                             struct fl_features *features, struct fl_moments *moments);
