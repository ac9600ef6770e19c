/* coverage.h: breakpoints that fire once in a simulation, in whichever process gets there first.
 *
 * They take no virtual time and draw nothing, so a run with them is the run without them, unless a
 * program reads its own code. Which of them have fired is part of a checkpoint. The rules of
 * observer.h hold for the callbacks. */
#pragma once

#include "sim/probes.h"

/* The places for breakpoints in one file. */
struct fl_sim_sites {
    uint64_t key;            /* The caller's own, for `reached`. */
    const uint32_t *offsets; /* Ascending. Each starts an instruction that does not itself trap. */
    size_t count;
};

struct fl_sim_coverage {
    void *context; /* Must outlive the simulation. */
    /* Asked for each read-only mapping of code from a file of the host. It gives none, or always
     * the same ones for that file. */
    struct fl_sim_sites (*sites)(void *context, const struct fl_sim_code *);
    /* A file that is mapped by two paths, or in two sizes, has two sets of breakpoints. */
    void (*reached)(void *context, uint64_t key, uint32_t offset, int machine);
};

/* Call it at most once, before the first job. */
void fl_sim_cover(struct fl_sim *sim, struct fl_sim_coverage coverage);
