/* A level-triggered entry is reported while it is ready, and ready entries take turns. */
#include "test/sim/support/program.h"

int main(void) {
    int epoll = MUST(epoll_create(1));
    struct ends pipes[3];
    for (uint64_t i = 0; i < COUNT(pipes); i++) {
        pipes[i] = open_pipe(0);
        struct epoll_event event = {EPOLLIN, {.u64 = i << 40}};
        MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, pipes[i].reader, &event));
    }
    int64_t start = now_ns(CLOCK_MONOTONIC);
    EQUALS(next_events(epoll, 5), 0);
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 5 * MS);

    for (size_t i = 0; i < COUNT(pipes); i++)
        put(pipes[i].writer, "ab");
    struct epoll_event events[4];
    for (int turn = 0; turn < 6; turn++) {
        EQUALS(epoll_wait(epoll, events, 1, 0), 1);
        EQUALS(events[0].data.u64 >> 40, turn % 3);
    }
    take(pipes[0].reader, 2);
    take(pipes[1].reader, 1);
    EQUALS(epoll_wait(epoll, events, 4, 0), 2);
    watch(epoll, EPOLL_CTL_DEL, pipes[1].reader, 0);
    watch(epoll, EPOLL_CTL_MOD, pipes[2].reader, 0);
    EQUALS(next_events(epoll, 0), 0);
    close(pipes[2].writer);
    EQUALS(next_events(epoll, 0), EPOLLHUP);
    return done();
}
