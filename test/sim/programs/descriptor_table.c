/* Descriptors are the lowest free numbers; copies share offset and status flags, not FD_CLOEXEC. */
#include "test/sim/support/program.h"

int main(void) {
    int fd = create_file("file", "abcdef");
    EQUALS(fd, 3);
    EQUALS(dup(fd), 4);
    EQUALS(fcntl(fd, F_DUPFD_CLOEXEC, 10), 10);
    EQUALS(fcntl(fd, F_DUPFD, 10), 11);
    SAME_TEXT(take(4, 2), "ab");
    SAME_TEXT(take(10, 2), "cd");
    EQUALS(fcntl(10, F_GETFD), FD_CLOEXEC);
    EQUALS(dup2(10, 10), 10);
    EQUALS(fcntl(10, F_GETFD), FD_CLOEXEC);
    EQUALS(dup2(fd, 10), 10);
    EQUALS(fcntl(10, F_GETFD), 0);
    EQUALS(ioctl(10, FIOCLEX), 0);
    EQUALS(fcntl(10, F_GETFD), FD_CLOEXEC);
    FAILS(dup3(fd, fd, 0), EINVAL);
    FAILS(dup2(99, 4), EBADF);
    FAILS(dup2(fd, -1), EBADF);
    FAILS(fcntl(fd, F_DUPFD, -1), EINVAL);

    EQUALS(fcntl(4, F_SETFL, O_APPEND | O_RDONLY), 0);
    EQUALS(ioctl(4, FIONBIO, &(int){1}), 0);
    EQUALS(fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_CREAT | O_TRUNC),
           O_RDWR | O_APPEND | O_NONBLOCK);
    CHECK(!isatty(fd) && errno == ENOTTY);
    EQUALS(close(fd), 0);
    FAILS(close(fd), EBADF);
    EQUALS(dup(4), 3);
    needs(close_range(4, 10, 0) == 0, "close_range");
    FAILS(fcntl(10, F_GETFD), EBADF);
    SAME_TEXT(take(11, 9), "ef");
    return done();
}
