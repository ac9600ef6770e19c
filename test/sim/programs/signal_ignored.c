/* A signal that is ignored, blocked or harmless by default does not disturb a sleep. */
#include "test/sim/support/program.h"

static void pester_parent(void) {
    for (int i = 0; i < 5; i++) {
        pause_ms(1);
        kill(getppid(), SIGUSR1);
        kill(getppid(), SIGUSR2);
        kill(getppid(), SIGWINCH);
        kill(getppid(), SIGURG);
    }
}

int main(void) {
    handle(SIGUSR1, SIG_IGN, 0);
    set_blocked(SIGUSR2, true);
    pid_t child = start_child(pester_parent);
    int64_t start = now_ns(CLOCK_MONOTONIC);
    EQUALS(nanosleep(&(struct timespec){0, 20 * MS}, NULL), 0);
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 20 * MS);
    EQUALS(outcome(child), 0);
    return done();
}
