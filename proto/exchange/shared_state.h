/* shared_state.h: the side channel between the mutator and the shim of one afl-fuzz.
 *
 * It is a file in that worker's folder, which both map. They take turns, because AFL waits for each
 * run. It is optional: without it the mutator works blindly. */
#pragma once

#include "proto/exchange/guides.h"
#include "proto/exchange/trigger_point.h"

#include <limits.h>

/* The variable in which afl-fuzz names its folder. */
#define FL_WORKER_VARIABLE "__AFL_OUT_DIR"

enum {
    FL_SHARED_MUTATIONS = 64,
    FL_SHARED_SCHEDULE_BYTES = 1 << 16,
    FL_SHARED_CRASHES = 64,
    FL_SHARED_SEEN_BYTES = 1 << 19,
    FL_POINT_COUNT_SLOTS = 1 << 15,
    FL_BONUS_SLOTS = 1 << 12,
    FL_BONUS_TIMES = 8,
    FL_FEATURE_SLOTS = 1 << 20, /* Features may share one. */
    FL_SHARED_SIGHTINGS = 1 << 14,
};

/* How common each kind of trigger point is. Kinds may share a slot. */
struct fl_point_counts {
    uint64_t runs;
    struct fl_point_count {
        uint32_t runs, events;
    } slots[FL_POINT_COUNT_SLOTS];
};

static inline struct fl_point_count fl_point_count_of(const struct fl_point_counts *point_counts,
                                                      uint64_t kind) {
    return point_counts->slots[kind % FL_POINT_COUNT_SLOTS];
}

/* What the runs that one mutation took part in have brought. */
struct fl_payoff {
    char name[24];
    uint64_t runs;
    uint64_t kept;                     /* Runs with a new feature. */
    uint64_t states, findings;         /* New states, and new signatures. */
    uint32_t recent_runs, recent_gain; /* Halved now and then. */
};

/* The model states that an input's run was the first to reach. */
struct fl_bonus {
    uint64_t input_hash;
    uint32_t states;
    bool paid;                         /* The mutator has made the further mutants. */
    uint32_t times_us[FL_BONUS_TIMES]; /* When it reached some of them, or all if they are fewer. */
};

/* How a mutant comes about under the guide `model`. */
enum fl_way { FL_WAY_MUTATE, FL_WAY_BRANCH, FL_WAY_AFRESH, FL_WAYS };

/* The recent runs of one way, and their new model states. Halved now and then. */
struct fl_yield {
    uint32_t runs, states;
};

/* So many runs, from this one on, have the same steps before that time. */
struct fl_forecast {
    uint32_t shared_us, runs;
};

struct fl_shared_state {
    uint64_t format;

    /* The shim writes these. */
    fl_guide_set guides;
    uint32_t interval_us; /* Of the baselines' faults, or 0 for their default. */
    uint32_t depth;       /* Of PCT. */
    uint32_t horizon_us;  /* The latest time at which a step of any run delivered a message. */
    bool only_swaps;      /* Delivery schedules get ModelFuzz's mutations and no others. */
    uint64_t credited;    /* Runs that went into the payoffs. */
    struct fl_point_counts point_counts;
    uint8_t seen[FL_SHARED_SEEN_BYTES];      /* A bit for each feature and signature. */
    struct fl_bonus bonuses[FL_BONUS_SLOTS]; /* By the hash of the input. */
    struct fl_yield yields[FL_WAYS];
    /* What the last live run did, if AFL should have it. The mutator takes it. */
    uint32_t found_size;
    uint8_t found[FL_SHARED_SCHEDULE_BYTES];

    /* The mutator's last output, with a bit for each mutation behind it. The shim takes it. */
    uint64_t output_hash;
    uint64_t output_mutations;
    uint32_t output_way;
    struct fl_payoff payoffs[FL_SHARED_MUTATIONS]; /* The mutator names them, the shim counts. */

    /* New fields go at the end, so that the file of an earlier release still opens. */
    double branch_share; /* Of the live runs. */
    /* Hashes of the signatures of which AFL has saved a crash since this start; then zeroes. */
    uint64_t crashes[FL_SHARED_CRASHES];

    /* Of the mutator's last output: when it leaves its parent, and what it has in common with the
     * outputs to come. */
    uint32_t output_branch_us;
    struct fl_forecast output_forecast;
    /* The features that its run first had after that time. The mutator takes them. */
    uint32_t sighting_count;
    uint32_t sightings[FL_SHARED_SIGHTINGS]; /* Their slots. */
    /* A bit for each feature since this start, and for each of which the archive has enough. */
    uint8_t known[FL_FEATURE_SLOTS / CHAR_BIT], common[FL_FEATURE_SLOTS / CHAR_BIT];
};

/* Maps a file of `size` bytes. It starts with 64 bits: the `version`, and then its size. One that
 * is shorter grows by zeroes. If `fresh`, or if it is of another version, all the rest becomes
 * zero. Returns NULL on error. Undo it with munmap. */
void *fl_map_state(const char *path, size_t size, uint32_t version, bool fresh,
                   struct fl_error *err);

/* For the shim. Returns NULL on error. */
struct fl_shared_state *fl_shared_state_create(const char *worker_folder, bool fresh,
                                               struct fl_error *err);
/* For the mutator. NULL if the shim has made none. */
struct fl_shared_state *fl_shared_state_join(const char *worker_folder);
/* Accepts NULL. */
void fl_shared_state_close(struct fl_shared_state *shared);

uint64_t fl_input_hash(const void *bytes, size_t size);

/* A live run is an input whose run follows a schedule up to some time, and then has its faults
 * chosen live. Its bytes are this header and then that schedule, so no other command takes it for
 * one. */
struct fl_live_header {
    uint64_t mark; /* FL_LIVE_MARK */
    uint64_t seed;
    uint32_t from_us, until_us; /* When the agent may act. */
    /* In a branch, the agent waits for `node`'s event at this position of the timeline, or for one
     * soon after it. Otherwise the position is 0. */
    uint32_t event, node;
};

#define FL_LIVE_MARK UINT64_C(0x74756f6373ff00ff)

/* Fills `header` and returns true if the bytes are a live run. */
bool fl_live_detect(const void *bytes, size_t size, struct fl_live_header *header);
