/* mutations.h: the table of mutations. Selection, file names and tests all read it. */
#pragma once

#include "proto/exchange/shared_state.h"

/* Past this many steps a schedule is noise, and mutations no longer add to it. */
enum { FL_MUTATION_STEPS_MAX = 96 };

struct fl_mutant {
    struct fl_generator generator;        /* Its schedule is the one to change, in order of time. */
    const struct fl_schedule *other;      /* To splice with. May be empty. */
    const struct fl_shared_state *shared; /* May be NULL. */
};

struct fl_mutation {
    const char *name; /* Appears in the names of AFL's files. */
    unsigned weight;
    bool grows;
    bool (*apply)(const struct fl_mutant *mutant); /* False: nothing to work on. */
};

extern const struct fl_mutation fl_mutations[];
extern const size_t fl_mutation_count;

/* Applies one mutation that has something to work on, and returns it. It is drawn by its weight and
 * by what it has paid lately. The steps stay in order of time. */
const struct fl_mutation *fl_mutate(const struct fl_mutant *mutant);
