#include "test/sim/support/program.h"

struct address address_of(const char *numeric_host, int port) {
    struct address address;
    memset(&address, 0, sizeof address);
    bool v6 = strchr(numeric_host, ':');
    address.any.sa_family = v6 ? AF_INET6 : AF_INET;
    address.v4.sin_port = htons(port);
    address.size = v6 ? sizeof address.v6 : sizeof address.v4;
    void *bytes = v6 ? (void *)&address.v6.sin6_addr : &address.v4.sin_addr;
    REQUIRE(inet_pton(address.any.sa_family, numeric_host, bytes) == 1);
    return address;
}

struct address local_address(int fd) {
    struct address address = {.size = sizeof address.storage};
    MUST(getsockname(fd, &address.any, &address.size));
    return address;
}

struct address peer_address(int fd) {
    struct address address = {.size = sizeof address.storage};
    MUST(getpeername(fd, &address.any, &address.size));
    return address;
}

int port_of(struct address address) {
    return ntohs(address.v4.sin_port);
}

const char *host_of(struct address address) {
    static char text[INET6_ADDRSTRLEN];
    int family = address.any.sa_family;
    void *bytes = family == AF_INET6 ? (void *)&address.v6.sin6_addr : &address.v4.sin_addr;
    return inet_ntop(family, bytes, text, sizeof text);
}

int bind_to(int fd, struct address address) {
    return bind(fd, &address.any, address.size);
}

int connect_to(int fd, struct address address) {
    return connect(fd, &address.any, address.size);
}

int bound_socket(const char *numeric_host, int type) {
    struct address address = address_of(numeric_host, 0);
    int fd = MUST(socket(address.any.sa_family, type, 0));
    MUST(bind_to(fd, address));
    return fd;
}

int tcp_listener(void) {
    int fd = bound_socket("127.0.0.1", SOCK_STREAM);
    MUST(listen(fd, 64));
    return fd;
}

int tcp_client(int listener) {
    struct address address = local_address(listener);
    int fd = MUST(socket(address.any.sa_family, SOCK_STREAM, 0));
    MUST(connect_to(fd, address));
    return fd;
}

struct ends tcp_pair(void) {
    int listener = tcp_listener();
    struct ends ends = {.writer = tcp_client(listener)};
    ends.reader = MUST(accept(listener, NULL, NULL));
    close(listener);
    return ends;
}

struct ends unix_pair(int type) {
    int fds[2];
    MUST(socketpair(AF_UNIX, type, 0, fds));
    return (struct ends){fds[0], fds[1]};
}

int get_option(int fd, int level, int name) {
    int value = -1;
    socklen_t size = sizeof value;
    return getsockopt(fd, level, name, &value, &size) == 0 ? value : -1;
}

int set_option(int fd, int level, int name, int value) {
    return setsockopt(fd, level, name, &value, sizeof value);
}
