/* After shutdown the peer reads the rest and then the end, and can still answer. */
#include "test/sim/support/program.h"

int main(void) {
    struct ends ends = tcp_pair();
    handle(SIGPIPE, count_signal, 0);
    put(ends.writer, "request");
    EQUALS(shutdown(ends.writer, SHUT_WR), 0);
    FAILS(send(ends.writer, "x", 1, MSG_NOSIGNAL), EPIPE);
    EQUALS(caught[SIGPIPE], 0);
    FAILS(write(ends.writer, "x", 1), EPIPE);
    EQUALS(caught[SIGPIPE], 1);

    EQUALS(await(ends.reader, POLLRDHUP), POLLIN | POLLOUT | POLLRDHUP);
    SAME_TEXT(take(ends.reader, 99), "request");
    SAME_TEXT(take(ends.reader, 99), "");
    put(ends.reader, "reply");
    close(ends.reader);
    EQUALS(await(ends.writer, POLLRDHUP), POLLIN | POLLOUT | POLLRDHUP | POLLHUP);
    SAME_TEXT(take(ends.writer, 99), "reply");
    SAME_TEXT(take(ends.writer, 99), "");

    ends = tcp_pair();
    EQUALS(shutdown(ends.reader, SHUT_RD), 0);
    SAME_TEXT(take(ends.reader, 99), "");
    put(ends.reader, "still writes");
    SAME_TEXT(take(ends.writer, 99), "still writes");
    return done();
}
