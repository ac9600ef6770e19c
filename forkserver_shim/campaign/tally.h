/* tally.h: a campaign so far, summed from the ledgers of all its workers. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/table.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define FL_LEDGER_NAME "faultline.jsonl"
#define FL_FINDINGS_FOLDER "findings"
#define FL_CANDIDATES_FOLDER "candidates"
#define FL_BLOCK_MAPS_FOLDER "blocks" /* See code/block_map.h. */

/* Kinds of inconclusive run beyond this many are counted, but not told apart. */
enum { FL_TALLY_DOUBTS_MAX = 32 };

/* A later run with a known signature, kept because its cause may be another. */
struct fl_candidate {
    char *schedule;   /* A path within the campaign. */
    char *stack;      /* As in its verdict, or "". */
    unsigned classes; /* Of the faults that took effect (triage/fault_class.h). */
    uint64_t run;
};

/* The runs that ended alike: findings with one signature, or inconclusive runs with one reason. */
struct fl_group {
    char *key;
    char *message, *schedule; /* Of the first run. The path is within the campaign, or "". */
    uint64_t first_run, count;
    unsigned revision; /* Of the simulation, at the first run. */
    FL_VEC(struct fl_candidate) candidates;
};

struct fl_groups {
    struct fl_group *items;
    size_t count, capacity;
};

struct fl_tally {
    char *folder;
    uint64_t runs; /* The sum of the next four. */
    uint64_t passed, failed, inconclusive, rejected;
    uint64_t short_runs, unconfirmed; /* Of the inconclusive ones, as their verdicts say. */
    uint64_t new_schedules;           /* Runs of a schedule that had not run before. */
    uint64_t compared, mismatches; /* Runs that repeated a remembered one; those that differed. */
    char *unstable;                /* The first of these, as a path within the campaign, or NULL. */
    uint64_t from_memory;          /* Answers to AFL that took no run. */
    uint64_t states;
    uint64_t model_states; /* Of the worker that has seen most, since workers share their news. */
    struct fl_groups findings, doubts; /* In the order of their first runs. */
    char *rejection;                   /* Why the first rejected input was none to run, or NULL. */
    /* Objects used as maps from names: of wanted assertions to their kinds, and the rest to true.
     */
    json_t *wanted, *reached, *suppressed, *caught, *unmodelled, *edges;
    json_t *tested, *untested; /* Likewise for occasional claims; the second maps to the reason. */
    json_t *unexpected;        /* Counts of replies, as in workload/unexpected.h. */
    struct fl_table blocks;    /* A set: the features of those that runs reached from time 0 on. */
    struct fl_configurations *configurations;
    struct fl_error error; /* What stopped a worker, until that worker starts again. */

    /* Private. */
    void *state_tree;
    json_t *offsets;         /* How much of each worker's ledger has been read. */
    json_t *model_states_of; /* Each worker. */
    char *error_worker;      /* Whose error it is. */
};

struct fl_tally *fl_tally_create(const char *folder);
/* Accepts NULL. */
void fl_tally_destroy(struct fl_tally *tally);

/* Takes in what the ledgers have gained since the last call. It passes over damaged lines. */
int fl_tally_refresh(struct fl_tally *tally, struct fl_error *err);

/* Reads again just the lines that it has taken in, a worker at a time. */
void fl_tally_visit_lines(const struct fl_tally *tally,
                          void (*visit)(void *context, const char *worker, json_t *line),
                          void *context);

bool fl_tally_has_state(const struct fl_tally *tally, uint64_t state);
/* NULL if there is none. */
struct fl_group *fl_groups_find(const struct fl_groups *groups, const char *key);

/* A campaign without a finding passes only if the first gives NULL and the second true. The first
 * says which claim no run has tested; the caller frees that. The second is given no short runs, as
 * they speak neither for nor against, and is false for no runs. */
char *fl_tally_untested(const struct fl_tally *tally);
bool fl_enough_were_judged(uint64_t runs, uint64_t unjudged);
