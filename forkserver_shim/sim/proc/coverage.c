/* To write to each process's code would cost a copy of every page at each start, and a trap and a
 * page fault in each process at each breakpoint. So a simulation has one copy of a file's code,
 * with the breakpoints in it, which its processes map privately in place of the file. One write to
 * the copy then takes a breakpoint out of them all.
 *
 * That misses the pages that a process has to itself, because something else was patched there.
 * Such a process traps once more, and has the byte put back in its own page. */
#include "sim/proc/coverage.h"

#include "sim/host/mappings.h"
#include "sim/proc/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES_AT_ONCE = 4 * FL_PAGE_SIZE };

/* Whole pages of a file, at the same offsets as there. */
struct fl_code_copy {
    char *path;
    uint64_t key, offset, size;
    int fd; /* -1 if the host refused. */
    size_t count;
    uint32_t *sites;
    uint8_t *originals;
    bool *reached;
};

void fl_sim_cover(struct fl_sim *sim, struct fl_sim_coverage coverage) {
    sim->coverage = coverage;
}

/* Gives each site the byte that is due there. With `is_new`, first learns the program's own. */
static bool write_sites(struct fl_code_copy *copy, bool is_new) {
    uint8_t bytes[BYTES_AT_ONCE];
    for (size_t next = 0; next < copy->count;) {
        uint32_t start = copy->sites[next];
        ssize_t size = pread(copy->fd, bytes, sizeof bytes, start);
        if (size <= 0)
            return false;
        bool changed = false;
        for (; next < copy->count && copy->sites[next] - start < size; next++) {
            uint8_t *byte = &bytes[copy->sites[next] - start];
            if (is_new)
                copy->originals[next] = *byte;
            uint8_t due = copy->reached[next] ? copy->originals[next] : FL_INT3;
            changed |= *byte != due;
            *byte = due;
        }
        if (changed && pwrite(copy->fd, bytes, (size_t)size, start) != size)
            return false;
    }
    return true;
}

static bool fill(struct fl_code_copy *copy, int file) {
    struct stat status;
    if (fstat(file, &status) != 0 ||
        (copy->fd = fl_mappings_create_stand_in(copy->path, status.st_ino)) < 0 ||
        ftruncate(copy->fd, status.st_size) != 0 ||
        lseek(copy->fd, (off_t)copy->offset, SEEK_SET) < 0)
        return false;
    off_t end = FL_MIN((off_t)(copy->offset + copy->size), status.st_size);
    for (off_t at = (off_t)copy->offset; at < end;) {
        if (sendfile(copy->fd, file, &at, (size_t)(end - at)) <= 0)
            return false;
    }
    return write_sites(copy, true);
}

/* The index of the first site at or after the offset. */
static size_t first_from(const uint32_t *sites, size_t count, uint64_t offset) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sites[middle] < offset)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* NULL if those pages have no site, or cannot be copied. */
static struct fl_code_copy *copy_of(struct fl_sim *sim, const char *path, struct fl_sim_sites sites,
                                    uint64_t offset, uint64_t size) {
    FL_EACH (each, &sim->code_copies) {
        struct fl_code_copy *known = *each;
        if (known->key == sites.key && known->offset == offset && known->size == size &&
            strcmp(known->path, path) == 0)
            return known->fd >= 0 ? known : NULL;
    }
    size_t first = first_from(sites.offsets, sites.count, offset);
    size_t count = first_from(sites.offsets, sites.count, offset + size) - first;
    if (count == 0)
        return NULL;
    struct fl_code_copy *copy = fl_alloc(sizeof *copy);
    *copy = (struct fl_code_copy){.path = fl_strdup(path),
                                  .key = sites.key,
                                  .offset = offset,
                                  .size = size,
                                  .fd = -1,
                                  .count = count,
                                  .sites = fl_alloc(count * sizeof *copy->sites),
                                  .originals = fl_alloc(count),
                                  .reached = fl_alloc(count * sizeof *copy->reached)};
    memcpy(copy->sites, sites.offsets + first, count * sizeof *copy->sites);
    FL_PUSH(&sim->code_copies, copy);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && !fill(copy, file) && copy->fd >= 0) {
        close(copy->fd);
        copy->fd = -1;
    }
    if (file >= 0)
        close(file);
    return copy->fd >= 0 ? copy : NULL;
}

/* The descriptor stays open, so that a breakpoint comes out without a change of process. */
static bool map_copy(struct fl_tracee *tracee, struct fl_covered_range *range) {
    char *path = fl_format("/proc/%d/fd/%d", getpid(), range->copy->fd);
    range->fd = fl_tracee_open(tracee, path, true);
    free(path);
    if (range->fd < 0)
        return false;
    const uint64_t arguments[6] = {range->start,          range->size,
                                   PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
                                   (uint64_t)range->fd,   range->copy->offset};
    if (fl_tracee_call(tracee, SYS_mmap, arguments) == (long)range->start)
        return true;
    fl_tracee_call(tracee, SYS_close, (uint64_t[6]){(uint64_t)range->fd});
    return false;
}

/* Drops the records that lie within the range. Returns whether it overlaps any other. */
static bool make_room(struct fl_space *space, struct fl_covered_range range) {
    bool overlaps = false;
    for (size_t i = space->covered.count; i-- > 0;) {
        const struct fl_covered_range old = space->covered.items[i];
        if (old.start < range.start || old.start + old.size > range.start + range.size) {
            overlaps |= old.start < range.start + range.size && range.start < old.start + old.size;
            continue;
        }
        if (old.copy)
            fl_tracee_call(space->tracee, SYS_close, (uint64_t[6]){(uint64_t)old.fd});
        FL_REMOVE(&space->covered, i);
    }
    return overlaps;
}

void fl_coverage_mapped(struct fl_sim *sim, const struct fl_sim_code *code, bool is_fixed) {
    if (!sim->coverage.sites)
        return;
    uint64_t lead = code->address % FL_PAGE_SIZE;
    struct fl_covered_range range = {.start = code->address - lead,
                                     .size = (lead + code->size + FL_PAGE_SIZE - 1) &
                                             -(uint64_t)FL_PAGE_SIZE};
    bool overlaps = make_room(code->space, range);
    if (is_fixed)
        range.copy = copy_of(sim, code->host_path, sim->coverage.sites(sim->coverage.context, code),
                             code->offset - lead, range.size);
    if (range.copy && !map_copy(code->space->tracee, &range))
        range.copy = NULL;
    if (range.copy || overlaps)
        FL_PUSH(&code->space->covered, range);
}

/* NULL unless a site is at the address. Otherwise sets `site` to its index. */
static const struct fl_covered_range *find(const struct fl_space *space, uint64_t address,
                                           size_t *site) {
    for (size_t i = space->covered.count; i-- > 0;) {
        const struct fl_covered_range *range = &space->covered.items[i];
        const struct fl_code_copy *copy = range->copy;
        if (address - range->start >= range->size)
            continue;
        if (!copy)
            return NULL;
        uint64_t offset = copy->offset + (address - range->start);
        *site = first_from(copy->sites, copy->count, offset);
        return *site < copy->count && copy->sites[*site] == offset ? range : NULL;
    }
    return NULL;
}

bool fl_coverage_has_site(const struct fl_space *space, uint64_t address, uint8_t *original) {
    size_t site = 0;
    const struct fl_covered_range *range = find(space, address, &site);
    if (range)
        *original = range->copy->originals[site];
    return range != NULL;
}

/* For a thread that has just run an int3. Returns false if the stop is for someone else. */
static bool pass(struct fl_thread *thread) {
    const struct fl_machine *machine = thread->process->machine;
    const struct fl_space *space = thread->process->space;
    uint64_t address = thread->cpu.regs.rip - 1;
    size_t site = 0;
    const struct fl_covered_range *range = find(space, address, &site);
    if (!range)
        return false;
    struct fl_code_copy *copy = range->copy;
    if (!copy->reached[site]) {
        const struct fl_sim_coverage *coverage = &machine->sim->coverage;
        copy->reached[site] = true;
        fl_tracee_write_byte(space->tracee, range->fd, copy->sites[site], copy->originals[site]);
        coverage->reached(coverage->context, copy->key, copy->sites[site], machine->index);
    }
    uint8_t present = FL_INT3;
    if (fl_breakpoints_has(space, address))
        return false;
    fl_sim_peek(space, address, &present, 1);
    if (present == FL_INT3 &&
        fl_tracee_patch(space->tracee, address, &copy->originals[site], 1) != 0)
        fl_halt(thread->process->machine, "leave it out with `coverage` in target.yaml",
                "the host does not let a breakpoint be taken out of %s", copy->path);
    thread->cpu.regs.rip = address;
    return true;
}

enum fl_stop fl_coverage_run(struct fl_thread *thread, siginfo_t *fault) {
    for (;;) {
        enum fl_stop stop = fl_tracee_run(thread->process->space->tracee, &thread->cpu, fault);
        if (!fl_breakpoints_is_int3(stop, fault) || !pass(thread))
            return stop;
        if (thread->process->machine->sim->halted)
            return FL_STOP_LOST;
    }
}

bool fl_coverage_restore(const struct fl_sim *sim) {
    FL_EACH (copy, &sim->code_copies) {
        if ((*copy)->fd >= 0 && !write_sites(*copy, false))
            return false;
    }
    return true;
}

void fl_coverage_free_copies(struct fl_sim *sim) {
    FL_EACH (each, &sim->code_copies) {
        struct fl_code_copy *copy = *each;
        if (copy->fd >= 0)
            close(copy->fd);
        free(copy->path);
        free(copy->sites);
        free(copy->originals);
        free(copy->reached);
        free(copy);
    }
    free(sim->code_copies.items);
}
