/* A port without a listener refuses, and the error is reported once. */
#include "test/sim/support/program.h"

int main(void) {
    struct address closed = local_address(bound_socket("127.0.0.1", SOCK_STREAM));
    int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));
    FAILS(connect_to(fd, closed), ECONNREFUSED);
    EQUALS(get_option(fd, SOL_SOCKET, SO_ERROR), 0);
    EQUALS(connect_to(fd, local_address(tcp_listener())), 0);

    fd = MUST(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
    FAILS(connect_to(fd, closed), EINPROGRESS);
    EQUALS(await(fd, POLLOUT), POLLIN | POLLOUT | POLLERR | POLLHUP | POLLRDHUP);
    EQUALS(get_option(fd, SOL_SOCKET, SO_ERROR), ECONNREFUSED);
    EQUALS(get_option(fd, SOL_SOCKET, SO_ERROR), 0);
    FAILS(getpeername(fd, &closed.any, &closed.size), ENOTCONN);

    fd = MUST(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
    FAILS(connect_to(fd, closed), EINPROGRESS);
    await(fd, POLLOUT);
    FAILS(send(fd, "x", 1, MSG_NOSIGNAL), ECONNREFUSED);
    FAILS(send(fd, "x", 1, MSG_NOSIGNAL), EPIPE);
    return done();
}
