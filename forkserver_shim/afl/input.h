/* input.h: what one input from AFL comes to. */
#pragma once

#include "afl/result_cache.h"
#include "campaign/explorer.h"
#include "search/search.h"

/* When this variable holds a signature, none that it does not cover counts as a crash. It is meant
 * for afl-tmin. */
#define FL_PIN_VARIABLE "FAULTLINE_SIGNATURE"

enum fl_input_effect {
    FL_INPUT_HARMLESS,
    FL_INPUT_CRASH,
    FL_INPUT_LATE,   /* Its run passed the deadline, and nothing of it was recorded. */
    FL_INPUT_BROKEN, /* No input can be judged, as `err` says. */
};

struct fl_input_context {
    struct fl_runner *runner;
    struct fl_cells *cells; /* What AFL is to be shown. */
    bool prints_results;    /* As a line of JSON for each run, on standard output. */
    const char *advice;     /* Unless NULL, the ledger has it with the first rejection. */
    /* NULL except under afl-fuzz. */
    struct fl_ledger *ledger;
    struct fl_result_cache *cache;
    struct fl_search *search;
    struct fl_explorer *explorer; /* Also NULL if nothing is explored. */
};

enum fl_input_task {
    FL_TASK_NONE, /* The input needs no run. */
    FL_TASK_RUN,
    FL_TASK_REPEAT, /* It runs again from a fresh boot, to be compared with the cache. */
    FL_TASK_TRIAL,  /* It is the explorer's first run of a configuration. */
};

/* For the forkserver itself, so that repeats and bytes that are no schedule cost no process. With
 * FL_TASK_NONE it has filled the cells, written a line to the ledger and set `effect`. */
enum fl_input_task fl_input_screen(const struct fl_input_context *context,
                                   const struct fl_buffer *input, enum fl_input_effect *effect,
                                   struct fl_error *err);

/* For a child. Runs the input if it is a schedule for the target, fills the cells, and writes a
 * line to the ledger. A live run shows AFL nothing. */
enum fl_input_effect fl_input_judge(const struct fl_input_context *context,
                                    const struct fl_buffer *input, enum fl_input_task task,
                                    struct fl_error *err);

/* Tells a bad schedule from a bad target: a run without faults has to pass, or give a finding. */
int fl_input_check_target(struct fl_runner *runner, struct fl_error *err);

/* A hash of what decides the cells, besides the input and the programs. */
uint64_t fl_input_scope(const struct fl_target *target, const struct fl_runner_options *options);
