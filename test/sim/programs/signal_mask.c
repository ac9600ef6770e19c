/* A blocked signal waits, merges with its repeats, and arrives as soon as it is unblocked. */
#include "test/sim/support/program.h"

int main(void) {
    handle(SIGUSR1, count_signal, 0);
    MUST(kill(getpid(), SIGUSR1));
    EQUALS(caught[SIGUSR1], 1);
    set_blocked(SIGUSR1, true);
    MUST(kill(getpid(), SIGUSR1));
    MUST(kill(getpid(), SIGUSR1));
    CHECK(caught[SIGUSR1] == 1 && is_pending(SIGUSR1));
    set_blocked(SIGUSR1, false);
    EQUALS(caught[SIGUSR1], 2);

    set_blocked(SIGUSR1, true);
    raise(SIGUSR1);
    handle(SIGUSR1, SIG_IGN, 0);
    CHECK(!is_pending(SIGUSR1));
    raise(SIGUSR1);
    CHECK(is_pending(SIGUSR1));

    set_blocked(SIGKILL, true);
    set_blocked(SIGSTOP, true);
    CHECK(!is_blocked(SIGKILL) && !is_blocked(SIGSTOP));
    FAILS(sigaction(SIGKILL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL), EINVAL);
    FAILS(syscall(SYS_rt_sigaction, 65, NULL, NULL, 8), EINVAL);
    FAILS(syscall(SYS_rt_sigprocmask, 9, &(uint64_t){0}, NULL, 8), EINVAL);
    FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, NULL, 4), EINVAL);
    FAILS(kill(getpid(), 65), EINVAL);
    return done();
}
