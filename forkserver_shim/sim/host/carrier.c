#include "sim/host/carrier.h"

#include <elf.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    HOST_VECTOR_STATE_MAX = 16384,
    /* Outcomes of a wait, beside a stop's signal. */
    SECCOMP_STOP = SIGTRAP | PTRACE_EVENT_SECCOMP << 8,
    FORK_STOP = SIGTRAP | PTRACE_EVENT_FORK << 8,
    CLONE_STOP = SIGTRAP | PTRACE_EVENT_CLONE << 8,
    NOTHING = 0,
    LOST = -1,
    SPINNING = -2,
    NOTIFIED = -3,
};

/* The kernel only takes the whole state back, so the part beyond ours stays zero in here. */
static uint8_t vector_state[HOST_VECTOR_STATE_MAX];
static struct iovec vector_span = {vector_state, sizeof vector_state};

static struct seccomp_notif notification;

/* The kernel refuses to fill a notification that is not blank. So this also ends a wait that has
 * not quite begun. */
void fl_carrier_on_child_signal(int signal) {
    (void)signal;
    *(volatile __u32 *)&notification.flags = 1;
}

/* Call at each interruption of one wait. CPU time, unlike wall time, ignores a busy host. */
static bool has_spun(const struct fl_carrier *carrier, int64_t *first_seen_ms) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(carrier->pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return false;
    int64_t used_ms = used.tv_sec * 1000 + used.tv_nsec / 1000000;
    if (*first_seen_ms < 0)
        *first_seen_ms = used_ms;
    return used_ms - *first_seen_ms >= carrier->host->spin_ms;
}

static int collect(struct fl_carrier *carrier, int options) {
    int status;
    pid_t found = waitpid(carrier->tid, &status, __WALL | options);
    if (found == 0 || (found < 0 && errno == EINTR))
        return NOTHING;
    carrier->reaped = found < 0 || !WIFSTOPPED(status);
    carrier->host->stops++;
    return carrier->reaped ? LOST : status >> 8;
}

/* A killed first thread cannot be collected before the others, so a wait alone might not end. */
static bool is_dying(const struct fl_carrier *carrier) {
    char byte;
    struct iovec local = {&byte, 1};
    struct iovec remote = {(void *)FL_STUB_GATE, 1};
    return process_vm_readv(carrier->tid, &local, 1, &remote, 1, 0) < 0 && errno == ESRCH;
}

static int await_stop(struct fl_carrier *carrier) {
    for (int64_t first_seen_ms = -1;;) {
        int stop = collect(carrier, 0);
        if (stop != NOTHING)
            return stop;
        if (is_dying(carrier))
            return LOST;
        if (has_spun(carrier, &first_seen_ms))
            return SPINNING;
    }
}

/* `notification` must have been blanked before the thread was let go. */
static int await_notification(struct fl_carrier *carrier, int listener) {
    for (int64_t first_seen_ms = -1;;) {
        /* One from another thread is a repeat after the host interrupted it, say to suspend. */
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0 &&
            (pid_t)notification.pid == carrier->tid) {
            carrier->host->stops++;
            return NOTIFIED;
        }
        memset(&notification, 0, sizeof notification);
        int stop = collect(carrier, WNOHANG);
        if (stop != NOTHING)
            return stop;
        if (has_spun(carrier, &first_seen_ms))
            return SPINNING;
    }
}

bool fl_carrier_adopt(struct fl_carrier *carrier, struct user_regs_struct *regs) {
    const long options =
        PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACECLONE;
    return await_stop(carrier) == SIGTRAP &&
           ptrace(PTRACE_SETOPTIONS, carrier->tid, 0, options) == 0 &&
           ptrace(PTRACE_GETREGS, carrier->tid, 0, regs) == 0;
}

bool fl_carrier_await_start(struct fl_carrier *carrier) {
    return await_stop(carrier) == SIGSTOP;
}

void fl_carrier_reap(struct fl_carrier *carrier) {
    while (!carrier->reaped)
        collect(carrier, 0);
}

static bool let_go_from(const struct fl_carrier *carrier, struct user_regs_struct *regs) {
    regs->orig_rax = -1ULL; /* The kernel neither makes nor restarts the syscall that it is in. */
    return !carrier->reaped && ptrace(PTRACE_SETREGS, carrier->tid, 0, regs) == 0 &&
           ptrace(PTRACE_CONT, carrier->tid, 0, 0) == 0;
}

long fl_carrier_run_gate(struct fl_carrier *carrier, struct user_regs_struct *regs) {
    int stop = let_go_from(carrier, regs) ? await_stop(carrier) : LOST;
    for (; stop == FORK_STOP || stop == CLONE_STOP || stop == SIGSTOP; stop = await_stop(carrier)) {
        unsigned long child = 0;
        if (stop != SIGSTOP && ptrace(PTRACE_GETEVENTMSG, carrier->tid, 0, &child) == 0)
            carrier->cloned = (pid_t)child;
        ptrace(PTRACE_CONT, carrier->tid, 0, 0);
    }
    bool done = stop == SIGTRAP && ptrace(PTRACE_GETREGS, carrier->tid, 0, regs) == 0;
    return done ? (long)regs->rax : -EFAULT;
}

bool fl_carrier_swap_code(const struct fl_carrier *carrier, uint64_t address, long *word) {
    long replacement = *word;
    *word = ptrace(PTRACE_PEEKTEXT, carrier->tid, address, 0);
    return ptrace(PTRACE_POKETEXT, carrier->tid, address, replacement) == 0;
}

/* Turns the wait for an answer into a ptrace stop. A signal does that, and is then dropped. */
static void interrupt(struct fl_carrier *carrier) {
    if (!carrier->notified)
        return;
    carrier->notified = false;
    tgkill(carrier->pid, carrier->tid, SIGTRAP);
    while (await_stop(carrier) == SIGSTOP)
        ptrace(PTRACE_CONT, carrier->tid, 0, 0);
}

static void fetch_registers(struct fl_carrier *carrier) {
    if (!carrier->notified)
        return;
    struct user_regs_struct *regs = &carrier->loaded->regs;
    uint64_t result = regs->rax;
    interrupt(carrier);
    ptrace(PTRACE_GETREGS, carrier->tid, 0, regs);
    regs->rax = result;
}

void fl_carrier_load(struct fl_carrier *carrier, struct fl_cpu *cpu) {
    interrupt(carrier);
    memcpy(vector_state, cpu->vector, sizeof cpu->vector);
    ptrace(PTRACE_SETREGSET, carrier->tid, NT_X86_XSTATE, &vector_span);
    carrier->loaded = cpu;
}

void fl_carrier_unload(struct fl_carrier *carrier) {
    fetch_registers(carrier);
    ptrace(PTRACE_GETREGSET, carrier->tid, NT_X86_XSTATE, &vector_span);
    memcpy(carrier->loaded->vector, vector_state, sizeof carrier->loaded->vector);
    carrier->loaded = NULL;
}

static bool let_go(struct fl_carrier *carrier, int listener) {
    struct user_regs_struct *regs = &carrier->loaded->regs;
    struct seccomp_notif_resp answer = {.id = carrier->notification, .val = (int64_t)regs->rax};
    memset(&notification, 0, sizeof notification);
    if (carrier->notified && ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0) {
        carrier->notified = false;
        return true;
    }
    fetch_registers(carrier);
    return let_go_from(carrier, regs);
}

static void take_notification(struct fl_carrier *carrier) {
    struct user_regs_struct *regs = &carrier->loaded->regs;
    carrier->notified = true;
    carrier->notification = notification.id;
    regs->orig_rax = (uint64_t)notification.data.nr;
    regs->rdi = notification.data.args[0];
    regs->rsi = notification.data.args[1];
    regs->rdx = notification.data.args[2];
    regs->r10 = notification.data.args[3];
    regs->r8 = notification.data.args[4];
    regs->r9 = notification.data.args[5];
}

static bool is_own_fault(const struct fl_carrier *carrier, int stop, siginfo_t *fault) {
    return stop != SIGSTOP && ptrace(PTRACE_GETSIGINFO, carrier->tid, 0, fault) == 0 &&
           fault->si_code > 0;
}

enum fl_stop fl_carrier_run(struct fl_carrier *carrier, int listener, siginfo_t *fault) {
    if (!let_go(carrier, listener))
        return FL_STOP_LOST;
    for (;;) {
        int stop = listener >= 0 ? await_notification(carrier, listener) : await_stop(carrier);
        if (stop == NOTIFIED) {
            take_notification(carrier);
            return FL_STOP_SYSCALL;
        }
        if (stop == LOST || stop == SPINNING)
            return stop == LOST ? FL_STOP_LOST : FL_STOP_SPIN;
        if (stop == SECCOMP_STOP || is_own_fault(carrier, stop, fault)) {
            ptrace(PTRACE_GETREGS, carrier->tid, 0, &carrier->loaded->regs);
            return stop == SECCOMP_STOP ? FL_STOP_SYSCALL : FL_STOP_FAULT;
        }
        ptrace(PTRACE_CONT, carrier->tid, 0, 0);
    }
}
