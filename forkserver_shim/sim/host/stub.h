/* stub.h: the supervisor's side of the pages in guest/layout.h. */
#ifndef FL_SIM_HOST_STUB_H
#define FL_SIM_HOST_STUB_H

#include "proto/base/error.h"
#include "sim/guest/layout.h"

#include <stdbool.h>

struct fl_stub {
    int fd; /* Holds the pages. */
    char *pages;
    struct fl_clock_slot *clock;
    char *argument; /* The page at FL_STUB_ARGUMENT. */
    /* Entry points in the gate, which end in a breakpoint with their result in rax.
     * `call` makes the syscall in the registers. `map` opens the path in the argument page with
     * the flags in rsi, maps it with address r12, length r13, protection r14, flags r15 and offset
     * rbx, and closes it. */
    uint64_t call, map;
};

int fl_stub_open(struct fl_stub *stub, struct fl_error *err);
void fl_stub_close(struct fl_stub *stub);

/* Puts the seccomp program in the argument page. It stops a program at every syscall except
 * those that only manage its private memory: with a notification, or else under ptrace. */
void fl_stub_load_filter(const struct fl_stub *stub, bool notifying);

#endif
