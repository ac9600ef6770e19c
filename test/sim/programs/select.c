/* select counts bits, clears those that are not ready, and writes back the time left. */
#include "test/sim/support/program.h"

static fd_set only(int fd) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    return set;
}

int main(void) {
    struct ends ends = tcp_pair();
    int fd = MUST(dup2(ends.reader, 70));
    fd_set readable = only(fd);
    struct timeval timeout = {0, 5000};
    int64_t start = now_ns(CLOCK_MONOTONIC);
    EQUALS(select(fd + 1, &readable, NULL, NULL, &timeout), 0);
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 5 * MS);
    CHECK(!FD_ISSET(fd, &readable) && !timerisset(&timeout));

    put(ends.writer, "x");
    readable = only(fd);
    timeout = (struct timeval){100, 0};
    EQUALS(syscall(SYS_select, fd + 1, &readable, NULL, NULL, &timeout), 1);
    CHECK(timeout.tv_sec > 50);
    fd_set writable = only(fd);
    fd_set exceptional = only(fd);
    FD_SET(ends.writer, &readable);
    EQUALS(select(FD_SETSIZE, &readable, &writable, &exceptional, NULL), 2);
    CHECK(FD_ISSET(fd, &readable) && FD_ISSET(fd, &writable) && !FD_ISSET(fd, &exceptional));
    CHECK(!FD_ISSET(ends.writer, &readable));
    EQUALS(select(fd, &readable, NULL, NULL, &(struct timeval){0, 0}), 0);

    struct ends pipe = open_pipe(0);
    close(pipe.writer);
    readable = only(pipe.reader);
    EQUALS(select(pipe.reader + 1, &readable, NULL, NULL, NULL), 1);
    readable = only(pipe.writer);
    FAILS(select(pipe.writer + 1, &readable, NULL, NULL, NULL), EBADF);
    FAILS(select(-1, NULL, NULL, NULL, NULL), EINVAL);
    return done();
}
