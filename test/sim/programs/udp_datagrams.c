/* Datagrams keep their bounds and their sender, and what does not fit a read is cut. */
#include "test/sim/support/program.h"

static long send_to(int fd, const void *bytes, size_t size, struct address to) {
    return sendto(fd, bytes, size, 0, &to.any, to.size);
}

int main(void) {
    static char big[65508];
    int server = bound_socket("127.0.0.1", SOCK_DGRAM);
    int client = bound_socket("127.0.0.1", SOCK_DGRAM);
    struct address to = local_address(server);
    FAILS(send(client, "x", 1, 0), EDESTADDRREQ);
    FAILS(recv(server, big, 1, MSG_DONTWAIT), EAGAIN);
    EQUALS(readiness(server), POLLOUT);

    EQUALS(send_to(client, "first", 5, to), 5);
    EQUALS(recv(server, big, 1, MSG_PEEK | MSG_TRUNC), 5);
    EQUALS(send_to(client, "", 0, to), 0);
    EQUALS(unread_bytes(server), 5);
    struct address from = {0};
    struct msghdr message = {.msg_name = &from,
                             .msg_namelen = sizeof from.storage,
                             .msg_iov = &(struct iovec){big, 3},
                             .msg_iovlen = 1};
    EQUALS(recvmsg(server, &message, 0), 3);
    SAME_TEXT(big, "fir");
    CHECK(message.msg_flags == MSG_TRUNC && message.msg_namelen == sizeof from.v4);
    CHECK(port_of(from) == port_of(local_address(client)));
    EQUALS(await(server, POLLIN), POLLIN | POLLOUT);
    SAME_TEXT(take(server, 9), "");

    FAILS(send_to(client, big, sizeof big, to), EMSGSIZE);
    EQUALS(send_to(client, big, sizeof big - 1, to), sizeof big - 1);
    EQUALS(recv(server, big, sizeof big, 0), sizeof big - 1);
    FAILS(bind_to(socket(AF_INET, SOCK_DGRAM, 0), to), EADDRINUSE);
    return done();
}
