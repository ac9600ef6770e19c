/* Record locks cover ranges, belong to a process or an open file, and go with any close. */
#include "test/sim/support/program.h"

static int fd;

static int lock(int file, int command, int type, off_t start, off_t length) {
    return fcntl(file, command, &(struct flock){type, SEEK_SET, start, length, 0});
}

static void probe(void) {
    FAILS(lock(fd, F_SETLK, F_RDLCK, 9, 1), EAGAIN);
    EQUALS(lock(fd, F_SETLK, F_WRLCK, 10, 10), 0);
    EQUALS(lock(fd, F_SETLK, F_RDLCK, 100, 1), 0);
    FAILS(lock(fd, F_SETLK, F_WRLCK, 1 << 30, 1), EAGAIN);
    struct flock found = {F_WRLCK, SEEK_SET, 15, 10, 0};
    EQUALS(fcntl(fd, F_GETLK, &found), 0);
    CHECK(found.l_type == F_WRLCK && found.l_start == 20 && found.l_len == 10);
    CHECK(found.l_pid == getppid());
    found = (struct flock){F_WRLCK, SEEK_SET, 30, 70, 0};
    CHECK(fcntl(fd, F_GETLK, &found) == 0 && found.l_type == F_UNLCK);
}

static void wait_for_all(void) {
    MUST(lock(fd, F_SETLKW, F_WRLCK, 0, 0));
}

int main(void) {
    fd = create_file("file", "");
    int other = MUST(open("file", O_RDONLY));
    FAILS(lock(other, F_SETLK, F_WRLCK, 0, 1), EBADF);
    FAILS(lock(fd, F_SETLK, F_WRLCK, -1, 1), EINVAL);
    EQUALS(lock(fd, F_SETLK, F_WRLCK, 0, 30), 0);
    EQUALS(lock(fd, F_SETLK, F_UNLCK, 10, 10), 0);
    EQUALS(lock(other, F_SETLK, F_RDLCK, 100, 0), 0);
    EQUALS(outcome(start_child(probe)), 0);
    pid_t child = start_child(wait_for_all);
    pause_ms(5);
    EQUALS(waitpid(child, NULL, WNOHANG), 0);
    close(other);
    EQUALS(outcome(child), 0);

    other = MUST(open("file", O_RDWR));
    EQUALS(lock(fd, F_OFD_SETLK, F_WRLCK, 0, 0), 0);
    FAILS(lock(other, F_OFD_SETLK, F_RDLCK, 5, 1), EAGAIN);
    FAILS(lock(fd, F_SETLK, F_RDLCK, 5, 1), EAGAIN);
    close(fd);
    EQUALS(lock(other, F_OFD_SETLKW, F_WRLCK, 0, 0), 0);
    return done();
}
