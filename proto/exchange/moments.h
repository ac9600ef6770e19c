/* moments.h: the moments of a run from which the search may branch.
 *
 * The shim writes them for each run that had a new feature, into a folder that a campaign's workers
 * share, and the mutator reads them once AFL has that run's schedule in its queue. */
#pragma once

#include "proto/schedule.h"

/* Features of one family are of about the same grain, so that their rarities compare. */
enum fl_family {
    FL_FAMILY_BLOCK,
    FL_FAMILY_ASSERTION,
    FL_FAMILY_CLASS,
    FL_FAMILY_POINT,
    FL_FAMILY_FIELD,
    FL_FAMILY_FIELDS,
    FL_FAMILY_REPLICAS,
    FL_FAMILY_CLUSTER,
    FL_FAMILY_ORDER,
    FL_FAMILY_HISTORY,
    FL_FAMILIES,
};

enum { FL_MOMENTS_MAX = 1024, FL_DISAGREEMENT_MAX = 15 };

/* Where a run first had a feature. Plain data, which files hold as it is. */
struct fl_rare_moment {
    uint64_t feature;
    uint32_t time_us;
    uint32_t event; /* Its position in the timeline, or that of the last event before it. */
    uint16_t node;
    uint8_t family;
    uint8_t disagreement; /* Among the replicas. */
    uint32_t is_event;    /* Or else it lies between two. */
};

/* A step that left a trace: it applied, or its trigger fired. */
struct fl_taken_step {
    uint64_t hash;  /* fl_step_hash */
    uint64_t event; /* It came before the event at this position. */
};

struct fl_taken_steps {
    struct fl_taken_step *items;
    size_t count, capacity;
};

/* All zeroes is empty. */
struct fl_moments {
    struct fl_rare_moment *items;
    size_t count, capacity;
    struct fl_taken_steps steps;
};

void fl_moments_free(struct fl_moments *moments);

/* A failure to write or to read only leaves the schedule without moments. */
void fl_moments_save(const char *worker_folder, uint64_t input_hash,
                     const struct fl_moments *moments);
/* Fills the empty `moments`. */
void fl_moments_load(const char *worker_folder, uint64_t input_hash, struct fl_moments *moments);

/* Removes the steps that the run had not taken by that moment. Up to there it stays the same. */
void fl_moments_cut(const struct fl_moments *moments, const struct fl_rare_moment *moment,
                    struct fl_schedule *schedule);
