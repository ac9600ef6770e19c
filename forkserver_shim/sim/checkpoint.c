/* A simulation's state is in three places: the supervisor's memory, the memory of each program's
 * host process, and the simulated files that programs have mapped, which all shared memory is. A
 * checkpoint copies the first two with fork, and restores the third.
 *
 * Freezing saves the bytes of the mapped files and makes the supervisor's memory private, so that
 * its process can fork. The programs' processes stay asleep from then on, as originals. A child
 * thaws the checkpoint: it puts the saved bytes back, shares its own copy of the supervisor's
 * memory with the originals, and has each of them fork. The run goes on in those copies, and the
 * originals are left as they were for the next child.
 *
 * All children use the same shared memory and mapped files, as do the children of any checkpoint
 * that is taken in one of them. So only one of them all may run at a time. */
#include "sim/checkpoint.h"

#include "sim/core/state.h"
#include "sim/fs/inode.h"
#include "sim/host/freeze.h"
#include "sim/proc/coverage.h"

#include <assert.h>
#include <stdlib.h>

const char *fl_sim_freeze(struct fl_sim *sim) {
    assert(!sim->in_run);
    fl_memory_limit_note_freeze(sim);
    FL_VEC(int) files = {0};
    FL_EACH (machine, &sim->machines) {
        FL_EACH (inode, &(*machine)->fs.inodes) {
            if ((*inode)->content.shared)
                FL_PUSH(&files, (*inode)->content.fd);
        }
    }
    const char *obstacle = fl_host_freeze(&sim->host, &sim->frozen, files.items, files.count);
    free(files.items);
    return obstacle;
}

bool fl_sim_thaw(struct fl_sim *sim) {
    return fl_coverage_restore(sim) && fl_host_thaw(&sim->host, &sim->frozen);
}

void fl_sim_abandon(struct fl_sim *sim) {
    fl_host_abandon(&sim->host);
}

bool fl_sim_sweep(struct fl_sim *sim) {
    return fl_host_sweep(&sim->host);
}

bool fl_sim_is_intact(const struct fl_sim *sim) {
    return fl_frozen_is_intact(&sim->frozen);
}

uint64_t fl_sim_frozen_bytes(const struct fl_sim *sim, uint64_t least_each) {
    uint64_t bytes = fl_host_frozen_bytes(&sim->host, &sim->frozen);
    return FL_MAX(bytes, (sim->host.tracees.count + 1) * least_each);
}

void fl_sim_end_frozen(struct fl_sim *sim) {
    fl_host_end_frozen(&sim->host, &sim->frozen);
}
