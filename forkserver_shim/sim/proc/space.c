#include "sim/proc/space.h"

#include "sim/fs/inode.h"
#include "sim/host/mappings.h"
#include "sim/proc/probes.h"
#include "sim/proc/process.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A space is searched for files that it has unmapped when it has mapped this much more. */
enum { NEW_FILES_MAX = 64, NEW_BYTES_MAX = 64 << 20 };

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
        FL_PUSH(&copy->shared, *mapping);
    FL_EACH (file, &space->files)
        fl_space_hold(copy, *file);
    FL_EACH (breakpoint, &space->breakpoints)
        FL_PUSH(&copy->breakpoints, *breakpoint);
    FL_EACH (range, &space->covered)
        FL_PUSH(&copy->covered, *range);
    fl_sim_set_exit_hook(copy, space->exit_hook, space->exit_hook_context);
    return copy;
}

void fl_space_drop(struct fl_space *space) {
    assert(!space || space->users > 0);
    if (!space || --space->users > 0)
        return;
    fl_probes_run_exit_hook(space);
    fl_tracee_destroy(space->tracee);
    FL_EACH (file, &space->files)
        fl_inode_unpin(*file);
    free(space->files.items);
    free(space->shared.items);
    free(space->breakpoints.items);
    free(space->covered.items);
    free(space);
}

bool fl_space_is_first_user(const struct fl_machine *machine, size_t index) {
    const struct fl_space *space = machine->processes.items[index]->space;
    for (size_t i = 0; space && space->users > 1 && i < index; i++) {
        if (machine->processes.items[i]->space == space)
            return false;
    }
    return space != NULL;
}

struct fl_inode *fl_space_create_memory(struct fl_machine *machine, uint64_t size) {
    if (size > INT64_MAX - FL_PAGE_SIZE)
        return NULL;
    struct fl_inode *inode = fl_inode_create(machine, S_IFREG, NULL);
    if (fl_content_share(&inode->content) < 0)
        return NULL;
    fl_content_resize(&inode->content, fl_whole_blocks((int64_t)size));
    fl_inode_pin(inode);
    return inode;
}

int64_t fl_space_touched_bytes(const struct fl_inode *inode) {
    struct stat status;
    return inode->content.shared && fstat(inode->content.fd, &status) == 0 ? status.st_blocks * 512
                                                                           : 0;
}

bool fl_space_may_map(const struct fl_space *space, const struct fl_inode *inode) {
    FL_EACH (file, &space->files) {
        if (*file == inode)
            return true;
    }
    return false;
}

bool fl_space_shows(const struct fl_mapping *mapping, const struct fl_inode *inode) {
    return inode->content.shared && mapping->inode == inode->content.host_number &&
           fl_mapping_is_simulated_file(mapping);
}

static uint64_t count_in(const struct fl_mappings *mappings, const struct fl_inode *inode) {
    uint64_t count = 0;
    FL_EACH (mapping, mappings)
        count += fl_space_shows(mapping, inode);
    return count;
}

uint64_t fl_space_count_mappings(const struct fl_space *space, const struct fl_inode *inode) {
    struct fl_mappings mappings = {0};
    if (fl_space_may_map(space, inode))
        fl_mappings_read(fl_tracee_pid(space->tracee), &mappings);
    uint64_t count = count_in(&mappings, inode);
    fl_mappings_free(&mappings);
    return count;
}

void fl_space_hold(struct fl_space *space, struct fl_inode *inode) {
    if (inode->host_path || fl_space_may_map(space, inode))
        return;
    fl_inode_pin(inode);
    FL_PUSH(&space->files, inode);
    space->shared_once = true;
    space->new_files++;
    space->new_bytes += (uint64_t)FL_MIN(inode->content.size, (int64_t)NEW_BYTES_MAX);
}

static void release_file(struct fl_space *space, size_t index) {
    struct fl_inode *inode = space->files.items[index];
    for (size_t i = space->shared.count; i-- > 0;) {
        if (space->shared.items[i].inode == inode)
            FL_REMOVE(&space->shared, i);
    }
    FL_REMOVE(&space->files, index);
    fl_inode_unpin(inode);
}

void fl_space_release_unmapped(struct fl_space *space) {
    struct fl_mappings mappings = {0};
    if (!fl_mappings_read(fl_tracee_pid(space->tracee), &mappings))
        return;
    for (size_t i = space->files.count; i-- > 0;) {
        if (count_in(&mappings, space->files.items[i]) == 0)
            release_file(space, i);
    }
    fl_mappings_free(&mappings);
    space->new_files = space->new_bytes = 0;
}

static void record(struct fl_space *space, struct fl_shared_mapping mapping) {
    for (size_t i = space->shared.count; i-- > 0;) {
        const struct fl_shared_mapping *old = &space->shared.items[i];
        if (old->start >= mapping.start && old->start + old->size <= mapping.start + mapping.size)
            FL_REMOVE(&space->shared, i);
    }
    FL_PUSH(&space->shared, mapping);
}

long fl_space_map(struct fl_space *space, const uint64_t arguments[6], struct fl_inode *inode,
                  bool writable) {
    char path[PATH_MAX];
    if (space->new_files >= NEW_FILES_MAX || space->new_bytes >= NEW_BYTES_MAX)
        fl_space_release_unmapped(space);
    FL_TRY(fl_inode_host_path(inode, path));
    long address = fl_tracee_map(space->tracee, arguments, path, writable);
    if (address < 0)
        return address;
    fl_space_hold(space, inode);
    inode->mapped |= writable;
    if (arguments[3] & MAP_SHARED)
        record(space,
               (struct fl_shared_mapping){(uint64_t)address, arguments[1], arguments[5], inode});
    return address;
}

const struct fl_shared_mapping *fl_space_mapping_at(const struct fl_space *space,
                                                    uint64_t address) {
    for (size_t i = space->shared.count; i-- > 0;) {
        if (address - space->shared.items[i].start < space->shared.items[i].size)
            return &space->shared.items[i];
    }
    return NULL;
}

static struct fl_inode *disk_file(const struct fl_machine *machine, uint64_t host_number) {
    FL_EACH (inode, &machine->fs.inodes) {
        const struct fl_content *content = &(*inode)->content;
        if (content->shared && content->host_number == host_number && fl_inode_on_disk(*inode))
            return *inode;
    }
    return NULL;
}

static void include(struct fl_mapped_part *part, struct fl_inode *inode, int64_t start,
                    int64_t end) {
    if (!part->inode)
        *part = (struct fl_mapped_part){inode, start, end, false};
    part->several |= inode != part->inode;
    part->start = FL_MIN(part->start, start);
    part->end = FL_MAX(part->end, end);
}

int fl_space_on_disk(const struct fl_space *space, const struct fl_machine *machine,
                     uint64_t address, uint64_t size, struct fl_mapped_part *part) {
    *part = (struct fl_mapped_part){0};
    struct fl_mappings mappings = {0};
    if (!fl_mappings_read(fl_tracee_pid(space->tracee), &mappings))
        return -ENOMEM;
    FL_EACH (mapping, &mappings) {
        if (size == 0 || address < mapping->start || address >= mapping->end)
            continue;
        uint64_t piece = FL_MIN(size, mapping->end - address);
        uint64_t offset = mapping->offset + (address - mapping->start);
        bool ours = mapping->shared && fl_mapping_is_simulated_file(mapping);
        struct fl_inode *inode = ours ? disk_file(machine, mapping->inode) : NULL;
        if (inode)
            include(part, inode, (int64_t)offset, (int64_t)(offset + piece));
        address += piece;
        size -= piece;
    }
    fl_mappings_free(&mappings);
    return size > 0 ? -ENOMEM : 0;
}
