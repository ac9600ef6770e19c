/* A handler runs under its own mask, nests with SA_NODEFER, and runs once with SA_RESETHAND. */
#include "test/sim/support/program.h"

static int depth, deepest;

static void check_mask(int signal) {
    CHECK(is_blocked(signal) && is_blocked(SIGHUP));
    set_blocked(SIGTERM, true);
}

static void raise_again(int signal) {
    if (++depth > deepest)
        deepest = depth;
    if (++caught[signal] < 3)
        raise(signal);
    depth--;
}

static int nesting(int flags) {
    caught[SIGUSR2] = deepest = 0;
    handle(SIGUSR2, raise_again, flags);
    raise(SIGUSR2);
    EQUALS(caught[SIGUSR2], 3);
    return deepest;
}

int main(void) {
    struct sigaction action = {.sa_handler = check_mask, .sa_mask = set_of(SIGHUP)};
    MUST(sigaction(SIGUSR1, &action, NULL));
    raise(SIGUSR1);
    CHECK(!is_blocked(SIGUSR1) && !is_blocked(SIGHUP) && !is_blocked(SIGTERM));
    EQUALS(nesting(0), 1);
    EQUALS(nesting(SA_NODEFER), 3);

    handle(SIGUSR1, count_signal, SA_RESETHAND);
    raise(SIGUSR1);
    MUST(sigaction(SIGUSR1, NULL, &action));
    CHECK(caught[SIGUSR1] == 1 && action.sa_handler == SIG_DFL);
    return done();
}
