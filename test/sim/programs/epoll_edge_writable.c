/* An edge-triggered connection reports when it opens, has room again, and is shut by its peer. */
#include "test/sim/support/program.h"

int main(void) {
    int epoll = MUST(epoll_create1(0));
    int listener = tcp_listener();
    int client = MUST(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
    FAILS(connect_to(client, local_address(listener)), EINPROGRESS);
    watch(epoll, EPOLL_CTL_ADD, client, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET);
    EQUALS(next_events(epoll, -1), EPOLLOUT);
    EQUALS(next_events(epoll, 2), 0);
    int server = MUST(accept(listener, NULL, NULL));

    for (long unread = fill(client); unread > 0;) {
        char bytes[64 * 1024];
        unread -= MUST(read(server, bytes, sizeof bytes));
    }
    EQUALS(next_events(epoll, -1), EPOLLOUT);
    MUST(shutdown(server, SHUT_WR));
    await(client, POLLRDHUP);
    EQUALS(next_events(epoll, 0), EPOLLIN | EPOLLOUT | EPOLLRDHUP);
    EQUALS(next_events(epoll, 0), 0);
    return done();
}
