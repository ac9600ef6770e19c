/* carrier.h: one host thread of a tracee. Between runs it is either stopped under ptrace, or
 * waiting for the answer to a seccomp notification. The second costs half as much for each
 * syscall, but shows and sets only the syscall's own registers. For tracee.c alone. */
#ifndef FL_SIM_HOST_CARRIER_H
#define FL_SIM_HOST_CARRIER_H

#include "sim/host/tracee.h"

struct fl_carrier {
    struct fl_host *host;
    pid_t pid, tid;
    bool reaped;
    bool notified; /* It waits for an answer to `notification`. */
    uint64_t notification;
    pid_t cloned;          /* The last thread or process that it made. */
    struct fl_cpu *loaded; /* Whose registers it holds, or NULL. */
};

/* For a child that has asked to be traced: waits for its execve and reads its registers. */
bool fl_carrier_adopt(struct fl_carrier *carrier, struct user_regs_struct *regs);
/* For one that an adopted carrier has cloned. */
bool fl_carrier_await_start(struct fl_carrier *carrier);
/* After SIGKILL. */
void fl_carrier_reap(struct fl_carrier *carrier);

/* Runs from `regs` to a breakpoint, and returns rax, or -EFAULT if something else happened. */
long fl_carrier_run_gate(struct fl_carrier *carrier, struct user_regs_struct *regs);
/* Exchanges a word of code, which may be read-only. */
bool fl_carrier_swap_code(const struct fl_carrier *carrier, uint64_t address, long *word);

void fl_carrier_load(struct fl_carrier *carrier, struct fl_cpu *cpu);
void fl_carrier_unload(struct fl_carrier *carrier);
/* Runs the loaded thread. `listener` is its tracee's seccomp listener, or -1 if it has none. */
enum fl_stop fl_carrier_run(struct fl_carrier *carrier, int listener, siginfo_t *fault);

/* A SIGCHLD handler, which ends the wait for a notification when a thread stops instead. */
void fl_carrier_on_child_signal(int signal);

#endif
