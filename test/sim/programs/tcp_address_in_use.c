/* A port has one listener; after it closes, old connections hold the port unless SO_REUSEADDR is
 * set. */
#include "test/sim/support/program.h"

static int with_option(int option) {
    int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));
    MUST(set_option(fd, SOL_SOCKET, option, 1));
    return fd;
}

static int listening_with(int option) {
    int fd = with_option(option);
    MUST(bind_to(fd, address_of("127.0.0.1", 0)));
    MUST(listen(fd, 1));
    return fd;
}

int main(void) {
    int listener = listening_with(SO_REUSEADDR);
    struct address address = local_address(listener);
    FAILS(bind_to(with_option(SO_REUSEADDR), address), EADDRINUSE);
    EQUALS(bind_to(with_option(SO_REUSEADDR), address_of("127.0.0.2", port_of(address))), 0);

    tcp_client(listener);
    MUST(accept(listener, NULL, NULL));
    close(listener);
    FAILS(bind_to(socket(AF_INET, SOCK_STREAM, 0), address), EADDRINUSE);
    int again = with_option(SO_REUSEADDR);
    EQUALS(bind_to(again, address), 0);
    EQUALS(listen(again, 1), 0);

    address = local_address(listening_with(SO_REUSEPORT));
    int second = with_option(SO_REUSEPORT);
    EQUALS(bind_to(second, address), 0);
    EQUALS(listen(second, 1), 0);
    return done();
}
