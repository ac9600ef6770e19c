/* An eventfd adds up what is written, and hands it out at once or one by one. */
#include "test/sim/support/program.h"

#include <sys/eventfd.h>

static void *post(void *fd) {
    pause_ms(2);
    MUST(eventfd_write(*(int *)fd, 7));
    return NULL;
}

static long read_count(int fd) {
    eventfd_t value = 0;
    return eventfd_read(fd, &value) == 0 ? (long)value : -1;
}

int main(void) {
    int fd = MUST(eventfd(2, EFD_NONBLOCK));
    EQUALS(eventfd_write(fd, 3), 0);
    EQUALS(readiness(fd), POLLIN | POLLOUT);
    SAME_TEXT(take(fd, 4), "EINVAL");
    EQUALS(read_count(fd), 5);
    FAILS(read_count(fd), EAGAIN);
    EQUALS(readiness(fd), POLLOUT);
    FAILS(write(fd, "x", 1), EINVAL);
    FAILS(eventfd_write(fd, UINT64_MAX), EINVAL);
    EQUALS(eventfd_write(fd, UINT64_MAX - 1), 0);
    EQUALS(readiness(fd), POLLIN);
    FAILS(eventfd_write(fd, 1), EAGAIN);

    fd = MUST(eventfd(2, EFD_NONBLOCK | EFD_SEMAPHORE));
    EQUALS(read_count(fd), 1);
    EQUALS(read_count(fd), 1);
    FAILS(read_count(fd), EAGAIN);

    fd = MUST(eventfd(0, 0));
    pthread_t thread = start_thread(post, &fd);
    EQUALS(read_count(fd), 7);
    join_thread(thread);
    return done();
}
