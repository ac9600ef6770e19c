/* A thread that polls, by yielding or by reading the clock, lets a sleeping one wake. */
#include "test/sim/support/program.h"

#include <stdatomic.h>

static atomic_int stage;

static void *advance(void *unused) {
    for (int i = 0; i < 2; i++) {
        pause_ms(2);
        stage++;
    }
    return unused;
}

int main(void) {
    pthread_t thread = start_thread(advance, NULL);
    while (stage < 1)
        sched_yield();
    while (stage < 2)
        now_ns(CLOCK_MONOTONIC);
    join_thread(thread);
    EQUALS(stage, 2);
    return done();
}
