/* coverage.h: how the breakpoints of sim/coverage.h get into the programs' code, and out again. */
#pragma once

#include "sim/coverage.h"
#include "sim/host/tracee.h"

struct fl_code_copy;
struct fl_thread;

/* munmap passes without a stop, so a record lasts until a later one covers it. */
struct fl_covered_range {
    uint64_t start, size;
    struct fl_code_copy *copy; /* NULL for other code, which lies over a part of an earlier one. */
    long fd;                   /* For the copy, in the space's host process. */
};

/* Call for all new code, before anything else is patched in it. It gets breakpoints only if it
 * `is_fixed`: a file of the host that is mapped to be read and executed, and no more. */
void fl_coverage_mapped(struct fl_sim *sim, const struct fl_sim_code *code, bool is_fixed);

/* fl_tracee_run for a thread, which goes on past these breakpoints. */
enum fl_stop fl_coverage_run(struct fl_thread *thread, siginfo_t *fault);

/* Whether one belongs at the address, fired or not. If so, sets `original` to the program's byte.
 */
bool fl_coverage_has_site(const struct fl_space *space, uint64_t address, uint8_t *original);

/* Before a thaw: undoes what other runs have done to the copies. False if the host refuses. */
bool fl_coverage_restore(const struct fl_sim *sim);
void fl_coverage_free_copies(struct fl_sim *sim);
