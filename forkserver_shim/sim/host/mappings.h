/* mappings.h: what the host says of a process's memory. The one reader of /proc/PID/maps. */
#pragma once

#include "sim/host/tracee.h"

struct fl_mapping {
    uint64_t start, end, offset;
    uint64_t inode; /* The host's number for the file, or 0 for anonymous memory. */
    bool readable, writable, executable, shared;
    char *name; /* A path, a word in brackets, or "". */

    /* Only fl_mappings_read_details sets these. */
    uint64_t written;                                   /* Bytes in private pages of its own. */
    bool wiped_at_fork, dropped_at_fork, not_for_dumps; /* By madvise. */
};

struct fl_mappings {
    struct fl_mapping *items;
    size_t count, capacity;
};

/* Both fill the empty list, in the order of addresses, or return false if the host does not show
 * them. The second is slower, and leaves out the supervisor's mappings and the kernel's. */
bool fl_mappings_read(pid_t pid, struct fl_mappings *mappings);
bool fl_mappings_read_details(const struct fl_tracee *tracee, struct fl_mappings *mappings);
void fl_mappings_free(struct fl_mappings *mappings);

/* Creates a memory file whose mappings are listed as those of the host's file with that path and
 * number. Returns its descriptor, or -1, as it does if the real path has over 220 bytes or so. */
int fl_mappings_create_stand_in(const char *path, uint64_t inode);

/* The vDSO and the other pages that the kernel puts in every process. */
bool fl_mapping_is_kernels(const struct fl_mapping *mapping);
bool fl_mapping_is_simulated_file(const struct fl_mapping *mapping);
