/* A timerfd counts expirations, and forgets them when it is set again. */
#include "test/sim/support/program.h"

#include <sys/timerfd.h>

static long expirations(int fd) {
    uint64_t count = 0;
    return read(fd, &count, sizeof count) == sizeof count ? (long)count : -1;
}

static void arm(int fd, int flags, int64_t first, int64_t interval) {
    struct itimerspec timer = {timespec_of(interval), timespec_of(first)};
    MUST(timerfd_settime(fd, flags, &timer, NULL));
}

int main(void) {
    struct itimerspec left;
    int fd = MUST(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK));
    arm(fd, 0, 1000000 * MS, 7 * MS);
    FAILS(expirations(fd), EAGAIN);
    MUST(timerfd_gettime(fd, &left));
    CHECK(left.it_value.tv_sec > 900 && left.it_interval.tv_nsec == 7 * MS);

    int64_t start = now_ns(CLOCK_MONOTONIC);
    arm(fd, 0, 2 * MS, 2 * MS);
    pause_ms(11);
    EQUALS(await(fd, POLLIN), POLLIN);
    long count = expirations(fd);
    CHECK(count >= 5 && count <= (now_ns(CLOCK_MONOTONIC) - start) / (2 * MS));
    await(fd, POLLIN);
    arm(fd, 0, 0, 0);
    EQUALS(readiness(fd), 0);

    fd = MUST(timerfd_create(CLOCK_REALTIME, 0));
    int64_t end = now_ns(CLOCK_REALTIME) + 3 * MS;
    arm(fd, TFD_TIMER_ABSTIME, end, 0);
    EQUALS(expirations(fd), 1);
    CHECK(now_ns(CLOCK_REALTIME) >= end);
    int epoll = MUST(epoll_create1(0));
    watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLET);
    arm(fd, TFD_TIMER_ABSTIME, 1, 0);
    EQUALS(next_events(epoll, -1), EPOLLIN);
    EQUALS(expirations(fd), 1);
    return done();
}
