/* A descriptor sent over a Unix socket stays open on the way, and shares its offset. */
#include "test/sim/support/program.h"

static struct ends channel;

static long transfer(bool sending, int *fd) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *fd)] = {0};
    char byte = 'x';
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    if (sending) {
        *header = (struct cmsghdr){CMSG_LEN(sizeof *fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), fd, sizeof *fd);
        return sendmsg(channel.writer, &message, 0);
    }
    long size = recvmsg(channel.reader, &message, MSG_CMSG_CLOEXEC);
    CHECK(message.msg_controllen == sizeof control && header->cmsg_type == SCM_RIGHTS);
    memcpy(fd, CMSG_DATA(header), sizeof *fd);
    return size;
}

static void send_file(void) {
    int fd = create_file("file", "abcdef");
    take(fd, 3);
    MUST(unlink("file"));
    FAILS(transfer(true, &(int){99}), EBADF);
    EQUALS(transfer(true, &fd), 1);
}

int main(void) {
    channel = unix_pair(SOCK_STREAM);
    REQUIRE(outcome(start_child(send_file)) == 0);
    int fd = -1;
    EQUALS(transfer(false, &fd), 1);
    EQUALS(fcntl(fd, F_GETFD), FD_CLOEXEC);
    SAME_TEXT(take(fd, 9), "def");
    return done();
}
