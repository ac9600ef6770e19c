/* Signals say who sent them, and real-time ones queue in order with their values. */
#include "test/sim/support/program.h"

static siginfo_t seen[8];
static volatile int count;

static void record(int signal, siginfo_t *info, void *context) {
    REQUIRE(signal == info->si_signo && context && count < (int)COUNT(seen));
    seen[count++] = *info;
}

int main(void) {
    handle_with_info(SIGUSR1, record, 0);
    kill(getpid(), SIGUSR1);
    CHECK(seen[0].si_code == SI_USER && seen[0].si_pid == getpid() && seen[0].si_uid == getuid());
    raise(SIGUSR1);
    CHECK(seen[1].si_code == SI_TKILL && seen[1].si_pid == getpid());

    handle_with_info(SIGRTMIN, record, 0);
    set_blocked(SIGRTMIN, true);
    for (int value = 2; value < 5; value++)
        EQUALS(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value}), 0);
    set_blocked(SIGRTMIN, false);
    EQUALS(count, 5);
    for (int i = 2; i < 5; i++)
        CHECK(seen[i].si_code == SI_QUEUE && seen[i].si_value.sival_int == i);
    return done();
}
