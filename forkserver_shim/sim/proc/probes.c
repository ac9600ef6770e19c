#include "sim/proc/probes.h"

#include "sim/fs/inode.h"
#include "sim/host/mappings.h"
#include "sim/proc/process.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void take_report(struct fl_thread *thread) {
    struct user_regs_struct *regs = &thread->cpu.regs;
    const struct fl_process *process = thread->process;
    struct fl_sim *sim = process->machine->sim;
    const struct fl_sim_observer *observer = &sim->options.observer;
    size_t size = FL_MIN(regs->rdx, (size_t)FL_CHUNK_BYTES);
    int error = fl_tracee_read(process->space->tracee, regs->rsi, sim->chunk, size);
    regs->rax = error ? (uint64_t)error : size;
    if (!error && observer->reported)
        observer->reported(observer->context, process->machine->index, sim->chunk, size);
}

/* Returns false if the stop is the program's own. */
static bool take_probe(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    const struct user_regs_struct *regs = &thread->cpu.regs;
    if (*stop != FL_STOP_SYSCALL)
        return fl_breakpoints_pass(thread, stop, fault);
    if (regs->orig_rax != SYS_write || (int)regs->rdi != FL_SIM_REPORT_FD)
        return false;
    take_report(thread);
    return true;
}

bool fl_probes_run(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    const struct fl_process *process = thread->process;
    const struct fl_sim *sim = process->machine->sim;
    const uint64_t armings = sim->timer_queue.armings;
    for (int64_t probes = 0; probes < sim->options.limits.busy_calls; probes++) {
        if (!fl_spin_run(thread, stop, fault))
            return false;
        if (!take_probe(thread, stop, fault))
            return true;
        if (sim->timer_queue.armings != armings || sim->stop_requested || thread->suspension)
            return false;
    }
    fl_halt(process->machine, "report rarer events, or raise the target's limits",
            "a thread of %s reported %" PRId64 " events without a syscall", process->program,
            sim->options.limits.busy_calls);
    return false;
}

void fl_sim_on_code(struct fl_sim *sim, void (*loaded)(void *context, const struct fl_sim_code *),
                    void *context) {
    FL_PUSH(&sim->code_watchers, (struct fl_code_watcher){loaded, context});
}

static bool is_watched(const struct fl_sim *sim) {
    return sim->code_watchers.count > 0 || sim->coverage.sites;
}

void fl_probes_mapped(struct fl_process *process, struct fl_inode *inode, uint64_t address,
                      uint64_t size, uint64_t offset, uint64_t protection) {
    struct fl_sim *sim = process->machine->sim;
    char path[PATH_MAX];
    fl_breakpoints_forget(process->space, address, size);
    if (!is_watched(sim) || fl_inode_host_path(inode, path) != 0)
        return;
    const struct fl_sim_code code = {.machine = process->machine->index,
                                     .space = process->space,
                                     .name = inode->name ? inode->name : "",
                                     .host_path = path,
                                     .is_program = inode == process->executable,
                                     .address = address,
                                     .size = size,
                                     .offset = offset};
    fl_coverage_mapped(sim, &code, inode->host_path && protection == (PROT_READ | PROT_EXEC));
    FL_EACH (watcher, &sim->code_watchers)
        watcher->loaded(watcher->context, &code);
}

static void visit_code(const struct fl_process *process,
                       void (*visit)(void *context, const struct fl_sim_code *), void *context) {
    struct fl_mappings mappings = {0};
    bool first = true; /* A program lies below its libraries. */
    if (!fl_mappings_read(fl_tracee_pid(process->space->tracee), &mappings))
        return;
    FL_EACH (mapping, &mappings) {
        if (!mapping->executable || mapping->shared || mapping->name[0] != '/')
            continue;
        visit(context, &(struct fl_sim_code){.machine = process->machine->index,
                                             .space = process->space,
                                             .name = strrchr(mapping->name, '/') + 1,
                                             .host_path = mapping->name,
                                             .is_program = first,
                                             .address = mapping->start,
                                             .size = mapping->end - mapping->start,
                                             .offset = mapping->offset});
        first = false;
    }
    fl_mappings_free(&mappings);
}

void fl_sim_each_code(struct fl_sim *sim, int machine,
                      void (*visit)(void *context, const struct fl_sim_code *), void *context) {
    FL_EACH (process, &sim->machines.items[machine]->processes)
        if ((*process)->space)
            visit_code(*process, visit, context);
}

/* From the auxiliary vector, which follows argc and two lists that end with NULL; or 0. */
static uint64_t find_entry_point(const struct fl_space *space, uint64_t at) {
    uint64_t word = 0;
    for (int ends = 0; ends < 2; ends += word == 0)
        if (!fl_sim_peek(space, at += sizeof word, &word, sizeof word))
            return 0;
    Elf64_auxv_t entry;
    for (at += sizeof word; fl_sim_peek(space, at, &entry, sizeof entry) && entry.a_type != AT_NULL;
         at += sizeof entry)
        if (entry.a_type == AT_ENTRY)
            return entry.a_un.a_val;
    return 0;
}

/* A segment that is filled up with zeroes is not as its file has it, like one that is written. */
static uint64_t protection_of(const Elf64_Phdr *segment) {
    bool is_written = (segment->p_flags & PF_W) || segment->p_memsz > segment->p_filesz;
    return PROT_EXEC | (segment->p_flags & PF_R ? PROT_READ : 0) | (is_written ? PROT_WRITE : 0);
}

static void report_segments(struct fl_process *process, int fd, uint64_t entry) {
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header)
        return;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t place = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, place) == sizeof segment &&
            segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            fl_probes_mapped(process, process->executable, entry - header.e_entry + segment.p_vaddr,
                             segment.p_filesz, segment.p_offset, protection_of(&segment));
    }
}

void fl_probes_executed(struct fl_process *process) {
    char path[PATH_MAX];
    if (!is_watched(process->machine->sim) || fl_inode_host_path(process->executable, path) != 0)
        return;
    uint64_t entry = find_entry_point(process->space, process->threads.items[0]->cpu.regs.rsp);
    int fd = entry ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    report_segments(process, fd, entry);
    close(fd);
}

bool fl_sim_peek(const struct fl_space *space, uint64_t address, void *bytes, size_t size) {
    return fl_tracee_read(space->tracee, address, bytes, size) == 0;
}

void fl_sim_set_exit_hook(struct fl_space *space,
                          void (*hook)(void *context, const struct fl_space *), void *context) {
    space->exit_hook = hook;
    space->exit_hook_context = context;
}

void fl_probes_run_exit_hook(struct fl_space *space) {
    if (space->exit_hook)
        space->exit_hook(space->exit_hook_context, space);
    space->exit_hook = NULL;
}

void fl_sim_run_exit_hooks(struct fl_sim *sim) {
    FL_EACH (machine, &sim->machines)
        FL_EACH (process, &(*machine)->processes)
            if ((*process)->space)
                fl_probes_run_exit_hook((*process)->space);
}
