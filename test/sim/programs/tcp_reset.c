/* The ways in which a peer resets a connection, and what reads and writes then return. */
#include "test/sim/support/program.h"

static void was_reset(int fd) {
    EQUALS(await(fd, POLLERR), POLLIN | POLLOUT | POLLERR | POLLHUP | POLLRDHUP);
    SAME_TEXT(take(fd, 9), "ECONNRESET");
    SAME_TEXT(take(fd, 9), "");
    FAILS(write(fd, "x", 1), EPIPE);
    FAILS(shutdown(fd, SHUT_WR), ENOTCONN);
}

int main(void) {
    handle(SIGPIPE, SIG_IGN, 0);
    struct ends unread = tcp_pair();
    put(unread.writer, "never read");
    await(unread.reader, POLLIN);
    close(unread.reader);
    was_reset(unread.writer);

    struct ends abortive = tcp_pair();
    struct linger at_once = {1, 0};
    MUST(setsockopt(abortive.writer, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
    put(abortive.writer, "last");
    await(abortive.reader, POLLIN);
    close(abortive.writer);
    await(abortive.reader, POLLERR);
    SAME_TEXT(take(abortive.reader, 9), "last");
    was_reset(abortive.reader);

    int listener = tcp_listener();
    int unaccepted = tcp_client(listener);
    await(listener, POLLIN);
    close(listener);
    was_reset(unaccepted);

    struct ends closed = tcp_pair();
    close(closed.reader);
    await(closed.writer, POLLRDHUP);
    EQUALS(write(closed.writer, "x", 1), 1);
    await(closed.writer, POLLERR);
    SAME_TEXT(take(closed.writer, 9), "");
    FAILS(write(closed.writer, "x", 1), EPIPE);
    return done();
}
