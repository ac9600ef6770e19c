/* Calls that take a mask let a pending signal in, and then restore the old mask. */
#include "test/sim/support/program.h"

static void was_delivered(void) {
    CHECK(caught[SIGUSR1] == 1 && is_blocked(SIGUSR1));
    caught[SIGUSR1] = 0;
    raise(SIGUSR1);
}

int main(void) {
    sigset_t open = set_of(SIGHUP);
    int epoll = MUST(epoll_create1(0));
    handle(SIGUSR1, count_signal, SA_RESTART);
    set_blocked(SIGUSR1, true);
    EQUALS(ppoll(NULL, 0, &(struct timespec){0, MS}, &open), 0);
    CHECK(is_blocked(SIGUSR1) && !is_blocked(SIGHUP));
    raise(SIGUSR1);

    FAILS(sigsuspend(&open), EINTR);
    was_delivered();
    FAILS(ppoll(NULL, 0, NULL, &open), EINTR);
    was_delivered();
    FAILS(pselect(0, NULL, NULL, NULL, NULL, &open), EINTR);
    was_delivered();
    FAILS(epoll_pwait(epoll, &(struct epoll_event){0}, 1, -1, &open), EINTR);
    was_delivered();

    struct pollfd ready = {.fd = open_pipe(0).writer, .events = POLLOUT};
    EQUALS(ppoll(&ready, 1, NULL, &open), 1);
    CHECK(caught[SIGUSR1] == 0 && is_pending(SIGUSR1));
    return done();
}
