/* Socket pairs deliver at once, as a stream or as messages, and report a closed peer. */
#include "test/sim/support/program.h"

static void keeps_bounds(int type) {
    struct ends ends = unix_pair(type | SOCK_NONBLOCK);
    put(ends.writer, "one");
    put(ends.writer, "two");
    SAME_TEXT(take(ends.reader, 2), "on");
    SAME_TEXT(take(ends.reader, 9), "two");
    CHECK(fill(ends.writer) > 0);
    close(ends.writer);
    while (MUST(readiness(ends.reader)) & POLLIN && unread_bytes(ends.reader) > 0)
        take(ends.reader, 1);
    SAME_TEXT(take(ends.reader, 9), type == SOCK_DGRAM ? "EAGAIN" : "");
}

int main(void) {
    handle(SIGPIPE, count_signal, 0);
    struct ends ends = unix_pair(SOCK_STREAM | SOCK_NONBLOCK);
    put(ends.writer, "one");
    put(ends.writer, "two");
    SAME_TEXT(take(ends.reader, 9), "onetwo");
    MUST(shutdown(ends.writer, SHUT_WR));
    EQUALS(readiness(ends.reader), POLLIN | POLLOUT | POLLRDHUP);
    close(ends.writer);
    EQUALS(readiness(ends.reader), POLLIN | POLLOUT | POLLRDHUP | POLLHUP);
    FAILS(write(ends.reader, "x", 1), EPIPE);
    EQUALS(caught[SIGPIPE], 1);

    ends = unix_pair(SOCK_STREAM | SOCK_NONBLOCK);
    CHECK(fill(ends.writer) > 0);
    EQUALS(readiness(ends.writer), 0);
    close(ends.reader);
    SAME_TEXT(take(ends.writer, 9), "ECONNRESET");
    keeps_bounds(SOCK_DGRAM);
    keeps_bounds(SOCK_SEQPACKET);
    return done();
}
