/* host.h: what the supervisor's own process needs in order to trace programs. */
#ifndef FL_SIM_HOST_HOST_H
#define FL_SIM_HOST_HOST_H

#include "sim/host/stub.h"

#include <stdbool.h>
#include <time.h>

struct fl_host {
    struct fl_stub stub;
    timer_t watchdog;
    int64_t spin_ms;
    uint64_t stops;
};

/* Pins the process to its CPU, handles SIGCHLD and, where the host allows it, moves the process to
 * an empty network namespace. None of that is undone by fl_host_close. */
int fl_host_open(struct fl_host *host, int64_t spin_ms, struct fl_error *err);
void fl_host_close(struct fl_host *host);

/* While on, a blocked wait for a program is interrupted a few times a second. */
void fl_host_watch(struct fl_host *host, bool on);

#endif
