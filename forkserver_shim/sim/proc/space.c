#include "sim/proc/space.h"

#include "sim/fs/inode.h"

#include <stdlib.h>

struct fl_space *fl_space_create(struct fl_tracee *tracee) {
    struct fl_space *space = fl_alloc(sizeof *space);
    space->tracee = tracee;
    space->users = 1;
    return space;
}

struct fl_space *fl_space_fork(const struct fl_space *space) {
    struct fl_tracee *tracee = fl_tracee_fork(space->tracee);
    if (!tracee)
        return NULL;
    struct fl_space *copy = fl_space_create(tracee);
    FL_EACH (mapping, &space->shared)
        fl_space_record(copy, *mapping);
    return copy;
}

void fl_space_drop(struct fl_space *space) {
    if (!space || --space->users > 0)
        return;
    fl_tracee_destroy(space->tracee);
    FL_EACH (mapping, &space->shared)
        fl_inode_unpin(mapping->inode);
    free(space->shared.items);
    free(space);
}

void fl_space_record(struct fl_space *space, struct fl_shared_mapping mapping) {
    fl_inode_pin(mapping.inode);
    for (size_t i = space->shared.count; i-- > 0;) {
        const struct fl_shared_mapping *old = &space->shared.items[i];
        if (old->start >= mapping.start && old->start + old->size <= mapping.start + mapping.size) {
            fl_inode_unpin(old->inode);
            FL_REMOVE(&space->shared, i);
        }
    }
    FL_PUSH(&space->shared, mapping);
}

const struct fl_shared_mapping *fl_space_mapping_at(const struct fl_space *space,
                                                    uint64_t address) {
    for (size_t i = space->shared.count; i-- > 0;) {
        if (address - space->shared.items[i].start < space->shared.items[i].size)
            return &space->shared.items[i];
    }
    return NULL;
}
