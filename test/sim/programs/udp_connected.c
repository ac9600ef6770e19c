/* A connected UDP socket hears its peer alone, and learns when the peer's port is closed. */
#include "test/sim/support/program.h"

int main(void) {
    int peer = bound_socket("127.0.0.1", SOCK_DGRAM);
    int stranger = bound_socket("127.0.0.1", SOCK_DGRAM);
    int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));
    EQUALS(connect_to(fd, local_address(peer)), 0);
    SAME_TEXT(host_of(local_address(fd)), "127.0.0.1");
    MUST(connect_to(peer, local_address(fd)));
    MUST(connect_to(stranger, local_address(fd)));
    put(stranger, "stranger");
    SAME_TEXT(take(stranger, 99), "ECONNREFUSED");
    put(peer, "peer");
    SAME_TEXT(take(fd, 99), "peer");

    close(peer);
    put(fd, "anyone?");
    EQUALS(await(fd, POLLERR), POLLOUT | POLLERR);
    FAILS(write(fd, "x", 1), ECONNREFUSED);
    EQUALS(get_option(fd, SOL_SOCKET, SO_ERROR), 0);
    struct address none = {.any.sa_family = AF_UNSPEC, .size = sizeof none.any};
    EQUALS(connect_to(fd, none), 0);
    FAILS(getpeername(fd, &none.any, &none.size), ENOTCONN);
    return done();
}
