#include "sim/host/tracee.h"

#include "sim/host/launch.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOST_VECTOR_STATE_MAX = 16384,
    SECCOMP_STOP = SIGTRAP | PTRACE_EVENT_SECCOMP << 8,
    FORK_STOP = SIGTRAP | PTRACE_EVENT_FORK << 8,
    WAIT_LOST = -1,
    WAIT_SPIN = -2,
};

struct fl_tracee {
    struct fl_host *host;
    pid_t pid;
    bool reaped;
    struct fl_cpu *loaded;           /* Whose vector registers the host thread holds. */
    struct user_regs_struct neutral; /* Valid segments and flags, for running the gate. */
    pid_t forked;
};

/* The kernel only takes the whole state back, so the part beyond ours stays zero in here. */
static uint8_t vector_state[HOST_VECTOR_STATE_MAX];
static struct iovec vector_span = {vector_state, sizeof vector_state};

static int64_t cpu_time_ms(pid_t pid) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Returns the stop's signal and event. CPU time, unlike wall time, ignores a busy host. */
static int await_stop(struct fl_tracee *tracee) {
    int64_t first_seen_ms = -1;
    int status;
    while (waitpid(tracee->pid, &status, __WALL) < 0) {
        if (errno != EINTR)
            return WAIT_LOST;
        int64_t used_ms = cpu_time_ms(tracee->pid);
        if (first_seen_ms < 0)
            first_seen_ms = used_ms;
        else if (used_ms - first_seen_ms >= tracee->host->spin_ms)
            return WAIT_SPIN;
    }
    tracee->host->stops++;
    tracee->reaped = !WIFSTOPPED(status);
    return tracee->reaped ? WAIT_LOST : status >> 8;
}

/* Runs from `regs` to the next stop that is the program's own doing. */
static int resume(struct fl_tracee *tracee, struct user_regs_struct *regs, siginfo_t *fault) {
    regs->orig_rax = -1ULL; /* The kernel skips the syscall that it stopped in. */
    if (tracee->reaped || ptrace(PTRACE_SETREGS, tracee->pid, 0, regs) != 0)
        return WAIT_LOST;
    for (;;) {
        ptrace(PTRACE_CONT, tracee->pid, 0, 0);
        int stop = await_stop(tracee);
        if (stop < 0)
            return stop;
        if (stop == FORK_STOP) {
            unsigned long child = 0;
            ptrace(PTRACE_GETEVENTMSG, tracee->pid, 0, &child);
            tracee->forked = (pid_t)child;
            continue;
        }
        bool from_host =
            stop != SECCOMP_STOP && fault &&
            (ptrace(PTRACE_GETSIGINFO, tracee->pid, 0, fault) != 0 || fault->si_code <= 0);
        if (!from_host && stop != SIGSTOP)
            return ptrace(PTRACE_GETREGS, tracee->pid, 0, regs) == 0 ? stop : WAIT_LOST;
    }
}

static long run_gate(struct fl_tracee *tracee, struct user_regs_struct *regs) {
    return resume(tracee, regs, NULL) == SIGTRAP ? (long)regs->rax : -EFAULT;
}

static long inject_at(struct fl_tracee *tracee, uint64_t code, long number, const uint64_t arg[6]) {
    struct user_regs_struct regs = tracee->neutral;
    regs.rip = code;
    regs.rax = (uint64_t)number;
    regs.rdi = arg[0];
    regs.rsi = arg[1];
    regs.rdx = arg[2];
    regs.r10 = arg[3];
    regs.r8 = arg[4];
    regs.r9 = arg[5];
    return run_gate(tracee, &regs);
}

static long inject(struct fl_tracee *tracee, long number, uint64_t a, uint64_t b, uint64_t c) {
    return inject_at(tracee, tracee->host->stub.call, number, (uint64_t[6]){a, b, c});
}

/* There is no gate yet, so this one syscall borrows the program's first instruction. */
static bool map_stub(struct fl_tracee *tracee) {
    const long syscall_and_breakpoint = 0xcc050f;
    uint64_t entry = tracee->neutral.rip;
    long original = ptrace(PTRACE_PEEKTEXT, tracee->pid, entry, 0);
    if (ptrace(PTRACE_POKETEXT, tracee->pid, entry, syscall_and_breakpoint) != 0)
        return false;
    const uint64_t arguments[6] = {FL_STUB_GATE, FL_STUB_END - FL_STUB_GATE, PROT_READ | PROT_EXEC,
                                   MAP_SHARED | MAP_FIXED_NOREPLACE, FL_LAUNCH_STUB_FD};
    return inject_at(tracee, entry, SYS_mmap, arguments) == FL_STUB_GATE &&
           ptrace(PTRACE_POKETEXT, tracee->pid, entry, original) == 0 &&
           inject(tracee, SYS_mprotect, FL_STUB_CLOCK, FL_STUB_END - FL_STUB_CLOCK,
                  PROT_READ | PROT_WRITE) == 0;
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
    uint64_t address = tracee->neutral.rsp + pointers * sizeof(uint64_t);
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

static bool take_control(struct fl_tracee *tracee, const struct fl_program *program) {
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK;
    if (await_stop(tracee) != SIGTRAP || ptrace(PTRACE_SETOPTIONS, tracee->pid, 0, options) != 0 ||
        ptrace(PTRACE_GETREGS, tracee->pid, 0, &tracee->neutral) != 0 || !map_stub(tracee))
        return false;
    fl_stub_load_filter(&tracee->host->stub);
    /* Without this flag, kernels before 5.16 slow a filtered process with extra mitigations. */
    return inject(tracee, SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                  FL_STUB_ARGUMENT) == 0 &&
           rewrite_auxiliary_vector(tracee, program);
}

static bool request_tracing(void) {
    return ptrace(PTRACE_TRACEME, 0, 0, 0) == 0;
}

int fl_tracee_spawn(struct fl_host *host, const struct fl_program *program,
                    struct fl_tracee **spawned, struct fl_cpu *cpu, struct fl_error *err) {
    pid_t pid = fl_launch(program, host->stub.fd, request_tracing, err);
    if (pid < 0)
        return pid;
    struct fl_tracee *tracee = fl_alloc(sizeof *tracee);
    *tracee = (struct fl_tracee){.host = host, .pid = pid, .loaded = cpu};
    if (!take_control(tracee, program)) {
        fl_tracee_destroy(tracee);
        fl_error_set(err, "cannot take control of a process with ptrace and seccomp");
        fl_error_hint(err, "allow both in the container or security policy");
        return -ENOMEM;
    }
    cpu->regs = tracee->neutral;
    *spawned = tracee;
    return 0;
}

struct fl_tracee *fl_tracee_fork(struct fl_tracee *tracee) {
    if (inject(tracee, SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0) <= 0)
        return NULL;
    struct fl_tracee *copy = fl_alloc(sizeof *copy);
    *copy =
        (struct fl_tracee){.host = tracee->host, .pid = tracee->forked, .neutral = tracee->neutral};
    await_stop(copy);
    return copy;
}

void fl_tracee_destroy(struct fl_tracee *tracee) {
    if (!tracee->reaped)
        kill(tracee->pid, SIGKILL);
    while (!tracee->reaped && await_stop(tracee) != WAIT_LOST) {
    }
    free(tracee);
}

pid_t fl_tracee_pid(const struct fl_tracee *tracee) {
    return tracee->pid;
}

void fl_tracee_unload(struct fl_tracee *tracee, struct fl_cpu *cpu) {
    if (!cpu || tracee->loaded != cpu)
        return;
    ptrace(PTRACE_GETREGSET, tracee->pid, NT_X86_XSTATE, &vector_span);
    memcpy(cpu->vector, vector_state, sizeof cpu->vector);
    tracee->loaded = NULL;
}

void fl_tracee_forget(struct fl_tracee *tracee, const struct fl_cpu *cpu) {
    if (tracee->loaded == cpu)
        tracee->loaded = NULL;
}

enum fl_stop fl_tracee_run(struct fl_tracee *tracee, struct fl_cpu *cpu, siginfo_t *fault) {
    if (tracee->loaded != cpu) {
        fl_tracee_unload(tracee, tracee->loaded);
        memcpy(vector_state, cpu->vector, sizeof cpu->vector);
        ptrace(PTRACE_SETREGSET, tracee->pid, NT_X86_XSTATE, &vector_span);
        tracee->loaded = cpu;
    }
    switch (resume(tracee, &cpu->regs, fault)) {
    case SECCOMP_STOP:
        return FL_STOP_SYSCALL;
    case WAIT_SPIN:
        return FL_STOP_SPIN;
    case WAIT_LOST:
        return FL_STOP_LOST;
    default:
        return FL_STOP_FAULT;
    }
}

int fl_tracee_gather(struct fl_tracee *tracee, const struct iovec *spans, size_t count, void *bytes,
                     size_t size) {
    struct iovec local = {bytes, size};
    if (size == 0 || process_vm_readv(tracee->pid, &local, 1, spans, count, 0) == (ssize_t)size)
        return 0;
    return -EFAULT;
}

int fl_tracee_scatter(struct fl_tracee *tracee, const struct iovec *spans, size_t count,
                      const void *bytes, size_t size) {
    struct iovec local = {(void *)bytes, size};
    if (size == 0 || process_vm_writev(tracee->pid, &local, 1, spans, count, 0) == (ssize_t)size)
        return 0;
    return -EFAULT;
}

/* Access from outside does not extend the first thread's stack, as the kernel's own would. Having
 * the tracee's kernel read a path there does. */
static bool grow_stack(struct fl_tracee *tracee, uint64_t address) {
    if (address > tracee->neutral.rsp || tracee->neutral.rsp - address > FL_LAUNCH_STACK_BYTES)
        return false;
    return inject(tracee, SYS_access, address, 0, 0) != -EFAULT;
}

int fl_tracee_read(struct fl_tracee *tracee, uint64_t address, void *bytes, size_t size) {
    return fl_tracee_gather(tracee, &(struct iovec){(void *)address, size}, 1, bytes, size);
}

int fl_tracee_write(struct fl_tracee *tracee, uint64_t address, const void *bytes, size_t size) {
    struct iovec span = {(void *)address, size};
    int result = fl_tracee_scatter(tracee, &span, 1, bytes, size);
    if (result != 0 && grow_stack(tracee, address))
        result = fl_tracee_scatter(tracee, &span, 1, bytes, size);
    return result;
}

long fl_tracee_map(struct fl_tracee *tracee, const uint64_t arguments[6], const char *path,
                   bool writable) {
    const struct fl_stub *stub = &tracee->host->stub;
    if (!path)
        return inject_at(tracee, stub->call, SYS_mmap, arguments);
    snprintf(stub->argument, FL_PAGE_SIZE, "%s", path);
    struct user_regs_struct regs = tracee->neutral;
    regs.rip = stub->map;
    regs.rdi = FL_STUB_ARGUMENT;
    regs.rsi = writable ? O_RDWR : O_RDONLY;
    regs.r12 = arguments[0];
    regs.r13 = arguments[1];
    regs.r14 = arguments[2];
    regs.r15 = arguments[3];
    regs.rbx = arguments[5];
    return run_gate(tracee, &regs);
}
