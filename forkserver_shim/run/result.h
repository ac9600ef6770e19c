/* result.h: what a run gives back, in parts by who reads them. */
#pragma once

#include "feedback/feedback.h"
#include "model/replay.h"
#include "oracle/verdict.h"
#include "proto/step.h"

#include <jansson.h>

/* How much the run did, for triage and for a campaign's ledger. Times count from time 0. */
struct fl_run_counts {
    int64_t virtual_ns;
    int64_t healed_ns; /* When the workload and all faults ended, or -1. */
    uint64_t events;
    uint64_t ops_ok, ops_failed, ops_unknown;
    uint64_t faults_applied, faults_skipped, triggers_unfired;
    unsigned applied[FL_STEP_KINDS_END]; /* Steps of each kind. */
    uint32_t last_delivery_us; /* The time of the last step that delivered a message, or 0. */
};

/* What it cost the host, for benchmarks. Only this differs between two runs of a schedule. */
struct fl_run_cost {
    int64_t wall_ns;
    bool from_checkpoint;
    int64_t checkpoint_ns; /* Its time. */
    struct fl_sim_statistics sim;
};

/* What a person should read beside the verdict. */
struct fl_run_account {
    FL_VEC(struct fl_run_note) notes;
    FL_VEC(struct fl_assertion) assertions;
    struct fl_names suppressed; /* Signatures that the target told the oracles to pass over. */
    struct fl_names unmodelled; /* Calls that the simulation refused, by name. */
    struct fl_names changes;    /* How the run differs from the origin that its schedule has. */
    struct fl_names cores;      /* For each core file that was kept, a command that opens it. */
    json_t *unexpected_replies; /* Counts, as in workload/unexpected.h, or NULL. */
};

struct fl_run_result {
    struct fl_run_verdict verdict;
    uint64_t trace_hash;
    struct fl_names origin; /* Of a finding: what to keep with its schedule. */
    struct fl_run_counts counts;
    struct fl_run_cost cost;
    struct fl_run_account account;
    struct fl_model_replay model;
    struct fl_coverage coverage; /* For the search. */
    /* Empty and NULL unless the runner records blocks (code/blocks.h). The cache is the runner's.
     */
    struct fl_features blocks;
    struct fl_block_cache *block_cache;
};

void fl_run_result_free(struct fl_run_result *result);

/* A new object: what `run --json` prints. docs/oracles.md lists its keys. */
json_t *fl_run_result_json(const struct fl_run_result *result);
