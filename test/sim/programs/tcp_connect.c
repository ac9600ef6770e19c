/* A connection opens before it is accepted, and both ends agree on the addresses. */
#include "test/sim/support/program.h"

int main(void) {
    int listener = tcp_listener();
    set_nonblocking(listener, true);
    FAILS(accept(listener, NULL, NULL), EAGAIN);
    EQUALS(readiness(listener), 0);
    int client = tcp_client(listener);
    put(client, "early");
    FAILS(connect_to(client, local_address(listener)), EISCONN);
    EQUALS(await(listener, POLLIN), POLLIN);

    struct address from = {.size = sizeof from.storage};
    int server = MUST(accept4(listener, &from.any, &from.size, SOCK_CLOEXEC));
    EQUALS(from.size, sizeof from.v4);
    EQUALS(fcntl(server, F_GETFL), O_RDWR);
    EQUALS(fcntl(server, F_GETFD), FD_CLOEXEC);
    SAME_TEXT(host_of(from), "127.0.0.1");
    CHECK(port_of(from) >= 1024 && port_of(from) == port_of(local_address(client)));
    CHECK(port_of(peer_address(server)) == port_of(from));
    CHECK(port_of(peer_address(client)) == port_of(local_address(listener)));
    CHECK(port_of(local_address(server)) == port_of(local_address(listener)));
    SAME_TEXT(take(server, 99), "early");

    from = (struct address){.size = 2};
    EQUALS(getsockname(server, &from.any, &from.size), 0);
    CHECK(from.size == sizeof from.v4 && from.any.sa_family == AF_INET && port_of(from) == 0);

    int pending = MUST(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
    FAILS(connect_to(pending, local_address(listener)), EINPROGRESS);
    EQUALS(await(pending, POLLOUT), POLLOUT);
    EQUALS(get_option(pending, SOL_SOCKET, SO_ERROR), 0);
    EQUALS(connect_to(pending, local_address(listener)), 0);
    FAILS(connect_to(pending, local_address(listener)), EISCONN);
    return done();
}
