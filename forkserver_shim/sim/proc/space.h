/* space.h: a process's memory, and which parts of it are shared with files or other processes. */
#pragma once

#include "sim/host/tracee.h"
#include "sim/proc/breakpoints.h"
#include "sim/proc/coverage.h"
#include "sim/proc/memory_limit.h"

struct fl_inode;
struct fl_machine;
struct fl_mapping;

/* munmap passes without a stop, so a record lasts until a later one covers it. */
struct fl_shared_mapping {
    uint64_t start, size, offset;
    struct fl_inode *inode;
};

struct fl_space {
    struct fl_tracee *tracee;
    int users; /* More than one between vfork and execve. */
    FL_VEC(struct fl_shared_mapping) shared;
    FL_VEC(struct fl_inode *) files; /* The simulated ones that it may have mapped. Pinned. */
    uint64_t new_files, new_bytes;   /* Mapped since those were last checked. */
    bool shared_once;                /* It has had a simulated file mapped. */
    int64_t inherited;               /* For the memory limit, as is the next. */
    struct fl_fault_count faults;
    FL_VEC(struct fl_breakpoint) breakpoints;
    FL_VEC(struct fl_covered_range) covered;
    void (*exit_hook)(void *context, const struct fl_space *);
    void *exit_hook_context;
};

/* Takes over the tracee. */
struct fl_space *fl_space_create(struct fl_tracee *tracee);
/* NULL if the host refuses. */
struct fl_space *fl_space_fork(const struct fl_space *space);
/* Accepts NULL. */
void fl_space_drop(struct fl_space *space);

/* Whether the machine's process of that index has a space that no earlier one has. */
bool fl_space_is_first_user(const struct fl_machine *machine, size_t index);

/* Zeroed memory to share: a file without a name, with one pin. NULL if the host refuses. */
struct fl_inode *fl_space_create_memory(struct fl_machine *machine, uint64_t size);
/* How much of a file that has been mapped is not a hole. */
int64_t fl_space_touched_bytes(const struct fl_inode *inode);

/* mmap with its six arguments, of the inode in place of the descriptor. */
long fl_space_map(struct fl_space *space, const uint64_t arguments[6], struct fl_inode *inode,
                  bool writable);
/* Keeps the bytes of a file that the space has mapped by other means. */
void fl_space_hold(struct fl_space *space, struct fl_inode *inode);
/* Lets go of the files that the program has unmapped. */
void fl_space_release_unmapped(struct fl_space *space);

const struct fl_shared_mapping *fl_space_mapping_at(const struct fl_space *space, uint64_t address);
/* These three are for simulated files. The first is quick, and misses munmap. */
bool fl_space_may_map(const struct fl_space *space, const struct fl_inode *inode);
uint64_t fl_space_count_mappings(const struct fl_space *space, const struct fl_inode *inode);
bool fl_space_shows(const struct fl_mapping *mapping, const struct fl_inode *inode);

struct fl_mapped_part {
    struct fl_inode *inode; /* NULL if there is none. */
    int64_t start, end;     /* Within the file. */
    bool several;           /* The memory shows other files too. */
};

/* Finds what part of the machine's disk the memory shares. It asks the host, since the records miss
 * mremap. Returns 0, or -ENOMEM if some of the memory is not mapped. */
int fl_space_on_disk(const struct fl_space *space, const struct fl_machine *machine,
                     uint64_t address, uint64_t size, struct fl_mapped_part *part);
