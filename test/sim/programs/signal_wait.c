/* sigtimedwait and signalfd take blocked signals without a handler, lowest number first. */
#include "test/sim/support/program.h"

#include <sys/signalfd.h>

int main(void) {
    sigset_t set = set_of(SIGUSR1);
    sigaddset(&set, SIGUSR2);
    sigaddset(&set, SIGALRM);
    MUST(sigprocmask(SIG_BLOCK, &set, NULL));
    FAILS(sigtimedwait(&set, NULL, &(struct timespec){0, 0}), EAGAIN);
    FAILS(sigtimedwait(&set, NULL, &(struct timespec){0, 2 * MS}), EAGAIN);
    kill(getpid(), SIGUSR2);
    kill(getpid(), SIGUSR1);
    EQUALS(sigwaitinfo(&set, NULL), SIGUSR1);
    EQUALS(sigwaitinfo(&set, NULL), SIGUSR2);

    struct signalfd_siginfo infos[2];
    int fd = MUST(signalfd(-1, &set, SFD_NONBLOCK));
    FAILS(read(fd, infos, sizeof infos), EAGAIN);
    kill(getpid(), SIGUSR2);
    EQUALS(readiness(fd), POLLIN);
    FAILS(read(fd, infos, 8), EINVAL);
    EQUALS(read(fd, infos, sizeof infos), sizeof infos[0]);
    CHECK(infos[0].ssi_signo == SIGUSR2 && infos[0].ssi_pid == (uint32_t)getpid());

    int epoll = MUST(epoll_create1(0));
    watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLET);
    ualarm(2000, 0);
    EQUALS(next_events(epoll, -1), EPOLLIN);
    EQUALS(read(fd, infos, sizeof infos), sizeof infos[0]);
    EQUALS(infos[0].ssi_signo, SIGALRM);
    return done();
}
