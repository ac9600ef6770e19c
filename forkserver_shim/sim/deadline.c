#include "sim/deadline.h"

#include "base/clock.h"

/* Inside a program, reading the host's clock takes a move to the main process. */
enum { STEPS_PER_LOOK = 512 };

static int64_t deadline_ns; /* 0 for none. */
static uint64_t steps;
static bool has_halted;

void fl_deadline_set(int64_t from_now_ns) {
    deadline_ns = fl_host_clock_ns(CLOCK_MONOTONIC) + from_now_ns;
}

bool fl_deadline_is_due(void) {
    if (deadline_ns && !has_halted && ++steps % STEPS_PER_LOOK == 0)
        has_halted = fl_host_clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
    return has_halted;
}

bool fl_deadline_has_halted(void) {
    return has_halted;
}
