/* An edge-triggered entry is reported once for each arrival, read or not. */
#include "test/sim/support/program.h"

#include <sys/eventfd.h>

static void reports_each_write(struct ends ends) {
    int epoll = MUST(epoll_create1(0));
    watch(epoll, EPOLL_CTL_ADD, ends.reader, EPOLLIN | EPOLLET);
    for (int i = 0; i < 2; i++) {
        put(ends.writer, "\1\1\1\1\1\1\1\1");
        EQUALS(next_events(epoll, -1), EPOLLIN);
        EQUALS(next_events(epoll, 2), 0);
    }
    watch(epoll, EPOLL_CTL_MOD, ends.reader, EPOLLIN | EPOLLET);
    EQUALS(next_events(epoll, 0), EPOLLIN);
    take(ends.reader, 8);
    EQUALS(next_events(epoll, 0), 0);
}

int main(void) {
    int counter = MUST(eventfd(0, 0));
    reports_each_write((struct ends){counter, counter});
    reports_each_write(tcp_pair());
    reports_each_write(unix_pair(SOCK_STREAM));
    reports_each_write(open_pipe(0));

    int epoll = MUST(epoll_create1(0));
    int listener = tcp_listener();
    watch(epoll, EPOLL_CTL_ADD, listener, EPOLLIN | EPOLLET);
    for (int i = 0; i < 2; i++) {
        tcp_client(listener);
        EQUALS(next_events(epoll, -1), EPOLLIN);
        EQUALS(next_events(epoll, 0), 0);
    }
    return done();
}
