/* Calls on a socket in the wrong state, or with a wrong address, fail as on Linux. */
#include "test/sim/support/program.h"

int main(void) {
    struct address any_port = address_of("127.0.0.1", 0);
    FAILS(socketpair(AF_INET, SOCK_STREAM, 0, (int[2]){0}), EOPNOTSUPP);
    int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));
    EQUALS(readiness(fd), POLLOUT | POLLHUP);
    SAME_TEXT(host_of(local_address(fd)), "0.0.0.0");
    SAME_TEXT(take(fd, 1), "ENOTCONN");
    FAILS(send(fd, "x", 1, MSG_NOSIGNAL), EPIPE);
    FAILS(shutdown(fd, SHUT_RDWR), ENOTCONN);
    FAILS(accept(fd, NULL, NULL), EINVAL);
    FAILS(bind(fd, &any_port.any, 4), EINVAL);
    FAILS(bind(fd, &any_port.any, 1000), EINVAL);
    FAILS(bind_to(fd, address_of("::1", 0)), EAFNOSUPPORT);
    EQUALS(bind_to(fd, any_port), 0);
    FAILS(bind_to(fd, any_port), EINVAL);

    int listener = tcp_listener();
    EQUALS(listen(listener, 5), 0);
    SAME_TEXT(take(listener, 1), "ENOTCONN");
    int client = tcp_client(listener);
    FAILS(listen(client, 1), EINVAL);
    FAILS(shutdown(client, 7), EINVAL);
    FAILS(accept4(listener, NULL, NULL, 1), EINVAL);
    FAILS(listen(bound_socket("127.0.0.1", SOCK_DGRAM), 1), EOPNOTSUPP);
    return done();
}
