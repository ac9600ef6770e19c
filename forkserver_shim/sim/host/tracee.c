/* Starts tracees, and reaches each by the in-process transport or, where the host rules that out,
 * by ptrace. */
#include "sim/host/tracee.h"

#include "sim/host/in_process/access.h"
#include "sim/host/in_process/shared_memory.h"
#include "sim/host/in_process/switch.h"
#include "sim/host/launch.h"
#include "sim/host/paging.h"
#include "sim/host/reserved_range.h"
#include "sim/host/tracee_state.h"

#include <assert.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool enter(struct fl_tracee *tracee) {
    return !tracee->frozen && fl_in_process_enter(fl_waiter_of(tracee));
}

/* A real syscall of the tracee's process. */
static long call(struct fl_tracee *tracee, long number, const uint64_t arg[6]) {
    if (!tracee->in_process)
        return fl_ptraced_call(&tracee->process, number, arg);
    return enter(tracee) ? fl_gate(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5])
                         : -EFAULT;
}

static size_t count_strings(char *const *strings) {
    size_t count = 0;
    while (strings[count])
        count++;
    return count;
}

/* Replaces what the host's kernel told the program about itself. */
static bool rewrite_auxiliary_vector(struct fl_tracee *tracee, const struct fl_program *program) {
    size_t pointers = 1 + count_strings(program->argv) + 1 + count_strings(program->env) + 1;
    uint64_t address = tracee->process.neutral.rsp + pointers * sizeof(uint64_t);
    Elf64_auxv_t entries[64] = {0};
    size_t size = FL_MIN(sizeof entries, FL_PAGE_SIZE - address % FL_PAGE_SIZE);
    if (fl_tracee_read(tracee, address, entries, sizeof entries) != 0 &&
        fl_tracee_read(tracee, address, entries, size) != 0)
        return false;
    size_t count = 0;
    for (; count < FL_COUNT(entries) && entries[count].a_type != AT_NULL; count++) {
        uint64_t *value = &entries[count].a_un.a_val;
        uint64_t type = entries[count].a_type;
        if (type == AT_SYSINFO_EHDR)
            *value = FL_STUB_VDSO;
        else if (type == AT_UID || type == AT_EUID || type == AT_GID || type == AT_EGID)
            *value = program->user;
        else if (type == AT_RANDOM)
            fl_tracee_write(tracee, *value, program->random, sizeof program->random);
    }
    return fl_tracee_write(tracee, address, entries, count * sizeof entries[0]) == 0;
}

static bool map_reserved(struct fl_tracee *tracee, uint64_t start, uint64_t end,
                         uint64_t protection, uint64_t flags) {
    const uint64_t arguments[6] = {start, end - start,         protection,
                                   flags, FL_LAUNCH_MEMORY_FD, start - FL_RESERVED_START};
    return call(tracee, SYS_mmap, arguments) == (long)start;
}

/* Under ptrace too, so that a program's own addresses are the same either way. */
static bool reserve_range(struct fl_tracee *tracee) {
    return map_reserved(tracee, FL_RESERVED_START, FL_RESERVED_END, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE);
}

static bool stay_under_ptrace(struct fl_tracee *tracee) {
    /* Without SPEC_ALLOW, kernels before 5.16 slow a filtered process with extra mitigations. */
    const uint64_t arguments[6] = {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                                   FL_STUB_ARGUMENT};
    reserve_range(tracee);
    fl_stub_load_filter(&tracee->process.host->stub, SECCOMP_RET_TRACE);
    return call(tracee, SYS_seccomp, arguments) == 0 && fl_ptraced_start_ticks(&tracee->process);
}

static bool switch_to_in_process(struct fl_tracee *tracee) {
    size_t count;
    const struct fl_shared_span *spans = fl_shared_memory_spans(&count);
    bool mapped = reserve_range(tracee) &&
                  map_reserved(tracee, FL_RESERVED_PRIVATE, FL_RESERVED_PRIVATE_END,
                               PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
    for (size_t i = 0; i < count && mapped; i++)
        mapped = map_reserved(tracee, spans[i].start, spans[i].end,
                              PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_FIXED);
    struct user_regs_struct regs = tracee->process.neutral;
    regs.rip = (uintptr_t)fl_switch_start;
    regs.r9 = tracee->wake_bit = fl_in_process_next_wake_bit();
    tracee->process.host->parent = tracee->parent;
    tracee->in_process = mapped && fl_ptraced_release(&tracee->process, &regs);
    return tracee->in_process && fl_in_process_prepare(fl_waiter_of(tracee));
}

int fl_tracee_spawn(struct fl_host *host, const struct fl_program *program,
                    struct fl_tracee **spawned, struct fl_cpu *cpu, struct fl_error *err) {
    assert(!host->frozen);
    if (host->in_process)
        fl_in_process_return();
    pid_t pid =
        fl_launch(program, host->stub.fd, host->in_process ? fl_shared_memory_fd() : -1, err);
    if (pid < 0)
        return pid;
    struct fl_tracee *tracee = fl_alloc(sizeof *tracee);
    tracee->process = (struct fl_ptraced){.host = host, .pid = pid};
    tracee->parent = getpid();
    tracee->group = pid;
    FL_PUSH(&host->tracees, tracee);
    if (!fl_ptraced_adopt(&tracee->process, cpu) ||
        !(host->in_process ? switch_to_in_process(tracee) : stay_under_ptrace(tracee)) ||
        !rewrite_auxiliary_vector(tracee, program)) {
        fl_tracee_destroy(tracee);
        fl_error_set(err, "cannot take control of a process with ptrace and seccomp");
        fl_error_hint(err, "allow both in the container or security policy");
        return -ENOMEM;
    }
    *spawned = tracee;
    return 0;
}

struct fl_tracee *fl_tracee_fork(struct fl_tracee *tracee) {
    assert(!tracee->frozen);
    struct fl_tracee *copy = fl_alloc(sizeof *copy);
    struct fl_waiter waiter = {0};
    *copy = *tracee;
    FL_PUSH(&tracee->process.host->tracees, copy);
    bool forked = tracee->in_process
                      ? fl_in_process_fork(fl_waiter_of(tracee), tracee->parent, &waiter)
                      : fl_ptraced_fork(&tracee->process, &copy->process);
    if (tracee->in_process) {
        copy->process.pid = waiter.pid;
        copy->wake_bit = waiter.wake_bit;
    }
    if (forked)
        return copy;
    fl_tracee_destroy(copy);
    return NULL;
}

static void kill_with_copies(pid_t group) {
    assert(group > 1);
    /* While the group has a member that we have not collected, its number is not reused. */
    if (waitid(P_PGID, (id_t)group, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(-group, SIGKILL);
    while (waitpid(-group, NULL, 0) > 0 || errno == EINTR)
        continue;
}

void fl_tracee_destroy(struct fl_tracee *tracee) {
    if (tracee->in_process)
        fl_in_process_return();
    if (tracee->frozen)
        kill_with_copies(tracee->group);
    else
        fl_ptraced_kill(&tracee->process);
    struct fl_host *host = tracee->process.host;
    for (size_t i = host->tracees.count; i-- > 0;) {
        if (host->tracees.items[i] == tracee)
            FL_REMOVE(&host->tracees, i);
    }
    free(tracee);
}

pid_t fl_tracee_pid(const struct fl_tracee *tracee) {
    return tracee->process.pid;
}

bool fl_tracee_hides(uint64_t address) {
    return fl_is_reserved(address) || fl_rewrite_owns(address);
}

enum fl_stop fl_tracee_run(struct fl_tracee *tracee, struct fl_cpu *cpu, siginfo_t *fault) {
    assert(!tracee->frozen && tracee->in_process == tracee->process.host->in_process);
    tracee->process.host->stops++;
    if (!tracee->in_process)
        return fl_ptraced_run(&tracee->process, cpu, fault);
    if (!enter(tracee))
        return FL_STOP_LOST;
    bool trapped;
    enum fl_stop stop = fl_in_process_run(cpu, fault, &trapped);
    if (trapped) {
        tracee->process.host->traps++;
        fl_rewrite_consider(&tracee->rewrites, cpu);
    }
    return stop;
}

int fl_tracee_read(struct fl_tracee *tracee, uint64_t address, void *bytes, size_t size) {
    if (size == 0)
        return 0;
    bool done = tracee->in_process ? enter(tracee) && fl_access_read(address, bytes, size)
                                   : fl_ptraced_read(&tracee->process, address, bytes, size);
    return done ? 0 : -EFAULT;
}

int fl_tracee_write(struct fl_tracee *tracee, uint64_t address, const void *bytes, size_t size) {
    if (size == 0)
        return 0;
    if (fl_paging_is_bulk_of_zeroes(bytes, size))
        return fl_paging_write_zeroes(tracee, address, bytes, size);
    bool done = tracee->in_process ? enter(tracee) && fl_access_write(address, bytes, size)
                                   : fl_ptraced_write(&tracee->process, address, bytes, size);
    return done ? 0 : -EFAULT;
}

int fl_tracee_patch(struct fl_tracee *tracee, uint64_t address, const void *bytes, size_t size) {
    bool done = tracee->in_process ? enter(tracee) && fl_rewrite_patch(address, bytes, size)
                                   : fl_ptraced_patch(&tracee->process, address, bytes, size);
    return done ? 0 : -EFAULT;
}

int fl_tracee_gather(struct fl_tracee *tracee, const struct iovec *spans, size_t count, void *bytes,
                     size_t size) {
    size_t done = 0;
    for (size_t i = 0; i < count && done < size; i++) {
        size_t piece = FL_MIN(spans[i].iov_len, size - done);
        if (fl_tracee_read(tracee, (uintptr_t)spans[i].iov_base, (char *)bytes + done, piece) != 0)
            break;
        done += piece;
    }
    return done == size ? 0 : -EFAULT;
}

int fl_tracee_scatter(struct fl_tracee *tracee, const struct iovec *spans, size_t count,
                      const void *bytes, size_t size) {
    size_t done = 0;
    for (size_t i = 0; i < count && done < size; i++) {
        size_t piece = FL_MIN(spans[i].iov_len, size - done);
        if (fl_tracee_write(tracee, (uintptr_t)spans[i].iov_base, (const char *)bytes + done,
                            piece) != 0)
            break;
        done += piece;
    }
    return done == size ? 0 : -EFAULT;
}

long fl_tracee_call(struct fl_tracee *tracee, long number, const uint64_t arguments[6]) {
    return call(tracee, number, arguments);
}

long fl_tracee_open(struct fl_tracee *tracee, const char *path, bool writable) {
    snprintf(tracee->process.host->stub.argument, FL_PAGE_SIZE, "%s", path);
    return call(tracee, SYS_open, (uint64_t[6]){FL_STUB_ARGUMENT, writable ? O_RDWR : O_RDONLY});
}

void fl_tracee_write_byte(struct fl_tracee *tracee, long fd, uint64_t offset, uint8_t byte) {
    tracee->process.host->stub.argument[0] = (char)byte;
    call(tracee, SYS_pwrite64, (uint64_t[6]){(uint64_t)fd, FL_STUB_ARGUMENT, 1, offset});
}

long fl_tracee_map(struct fl_tracee *tracee, const uint64_t arguments[6], const char *path,
                   bool writable) {
    if (!path)
        return call(tracee, SYS_mmap, arguments);
    long fd = fl_tracee_open(tracee, path, writable);
    if (fd < 0)
        return fd;
    long address = call(tracee, SYS_mmap,
                        (uint64_t[6]){arguments[0], arguments[1], arguments[2], arguments[3],
                                      (uint64_t)fd, arguments[5]});
    call(tracee, SYS_close, (uint64_t[6]){(uint64_t)fd});
    return address;
}
