/* A one-shot entry is silent after its event, even about a hang-up, until it is armed again. */
#include "test/sim/support/program.h"

int main(void) {
    int epoll = MUST(epoll_create1(0));
    struct ends pipe = open_pipe(0);
    watch(epoll, EPOLL_CTL_ADD, pipe.reader, EPOLLIN | EPOLLONESHOT);
    put(pipe.writer, "a");
    EQUALS(next_events(epoll, 0), EPOLLIN);
    put(pipe.writer, "b");
    close(pipe.writer);
    EQUALS(next_events(epoll, 2), 0);
    FAILS(epoll_ctl(epoll, EPOLL_CTL_ADD, pipe.reader, &(struct epoll_event){0}), EEXIST);
    watch(epoll, EPOLL_CTL_MOD, pipe.reader, EPOLLIN | EPOLLONESHOT);
    EQUALS(next_events(epoll, 0), EPOLLIN | EPOLLHUP);
    EQUALS(next_events(epoll, 0), 0);
    return done();
}
