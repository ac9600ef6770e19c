/* A pipe is a stream of bytes that ends when its last writer closes. */
#include "test/sim/support/program.h"

int main(void) {
    struct ends pipe = open_pipe(O_NONBLOCK | O_CLOEXEC);
    EQUALS(fcntl(pipe.reader, F_GETFL), O_RDONLY | O_NONBLOCK);
    EQUALS(fcntl(pipe.writer, F_GETFD), FD_CLOEXEC);
    SAME_TEXT(take(pipe.reader, 9), "EAGAIN");
    SAME_TEXT(take(pipe.reader, 0), "");
    SAME_TEXT(take(pipe.writer, 9), "EBADF");
    FAILS(write(pipe.reader, "x", 1), EBADF);
    EQUALS(readiness(pipe.reader), 0);
    EQUALS(readiness(pipe.writer), POLLOUT);
    put(pipe.writer, "abc");
    EQUALS(writev(pipe.writer, (struct iovec[]){{"d", 1}, {NULL, 0}, {"ef", 2}}, 3), 3);
    EQUALS(unread_bytes(pipe.reader), 6);
    SAME_TEXT(take(pipe.reader, 4), "abcd");

    int copy = MUST(dup(pipe.writer));
    close(pipe.writer);
    EQUALS(readiness(pipe.reader), POLLIN);
    close(copy);
    EQUALS(readiness(pipe.reader), POLLIN | POLLHUP);
    SAME_TEXT(take(pipe.reader, 9), "ef");
    EQUALS(readiness(pipe.reader), POLLHUP);
    SAME_TEXT(take(pipe.reader, 9), "");
    return done();
}
