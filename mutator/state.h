/* state.h: what the mutator keeps between AFL's calls, and the two ways in which it makes an
 * output. Private to mutator/. */
#pragma once

#include "mutator/archive.h"
#include "mutator/output.h"
#include "mutator/parent.h"
#include "mutator/trim.h"
#include "proto/exchange/configuration.h"

struct fl_mutator {
    unsigned seed;
    struct fl_rng rng;
    struct fl_schedule known; /* For parent.h. */
    struct fl_output output;
    struct fl_shared_state *shared;             /* NULL until the shim has made one. */
    struct fl_configuration_exchange *exchange; /* NULL unless the campaign explores. */
    struct fl_archive *archive;                 /* NULL unless the runs are live. */
    struct fl_pick pick;
    uint32_t branches_left; /* From that pick. */
    long fresh_runs, branch_runs, picks;
    struct fl_trim trim;
    int32_t trim_rounds;
};

/* live.c: the two ways in which a live run begins. Each returns false if the output is to be made
 * otherwise. The first keeps an entry of the archive up to a moment. The second replaces the
 * generator's steps. */
bool fl_make_branch(struct fl_mutator *mutator, size_t max_size);
bool fl_start_afresh(struct fl_mutator *mutator, const struct fl_generator *generator);
/* mutant.c: changes the entry that AFL has picked, or draws a new schedule with its profile. The
 * output has no bytes if none fits. */
void fl_make_mutant(struct fl_mutator *mutator, struct fl_bytes parent, struct fl_bytes partner,
                    size_t max_size);
