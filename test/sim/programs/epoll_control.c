/* epoll_ctl's errors, and an entry that lasts as long as any copy of its descriptor. */
#include "test/sim/support/program.h"

static int control(int epoll, int operation, int fd) {
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){.events = EPOLLIN});
}

int main(void) {
    int epoll = MUST(epoll_create1(EPOLL_CLOEXEC));
    struct ends pipe = open_pipe(0);
    FAILS(epoll_create(0), EINVAL);
    FAILS(epoll_create1(1), EINVAL);
    FAILS(control(epoll, EPOLL_CTL_MOD, pipe.reader), ENOENT);
    FAILS(control(epoll, EPOLL_CTL_DEL, pipe.reader), ENOENT);
    FAILS(control(epoll, EPOLL_CTL_ADD, epoll), EINVAL);
    FAILS(control(epoll, EPOLL_CTL_ADD, 99), EBADF);
    FAILS(control(epoll, 9, pipe.reader), EINVAL);
    FAILS(control(pipe.writer, EPOLL_CTL_ADD, pipe.reader), EINVAL);
    FAILS(control(epoll, EPOLL_CTL_ADD, create_file("file", "")), EPERM);
    FAILS(control(epoll, EPOLL_CTL_ADD, open("/dev/null", O_RDONLY)), EPERM);
    FAILS(syscall(SYS_epoll_wait, epoll, &(struct epoll_event){0}, 0, 0), EINVAL);

    EQUALS(control(epoll, EPOLL_CTL_ADD, pipe.reader), 0);
    put(pipe.writer, "x");
    int copy = MUST(dup(pipe.reader));
    close(pipe.reader);
    EQUALS(next_events(epoll, 0), EPOLLIN);
    FAILS(control(epoll, EPOLL_CTL_DEL, copy), ENOENT);
    close(copy);
    EQUALS(next_events(epoll, 0), 0);
    return done();
}
