/* Each kind of descriptor refuses the calls that belong to another. */
#include "test/sim/support/program.h"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

static mode_t kind(int fd) {
    struct stat status;
    MUST(fstat(fd, &status));
    return status.st_mode & S_IFMT;
}

int main(void) {
    char byte;
    struct ends pipe = open_pipe(0);
    int socket = tcp_pair().reader;
    int file = create_file("file", "x");
    int epoll = MUST(epoll_create1(0));
    CHECK(kind(pipe.reader) == S_IFIFO && kind(socket) == S_IFSOCK && kind(file) == S_IFREG);
    FAILS(lseek(pipe.reader, 0, SEEK_SET), ESPIPE);
    FAILS(lseek(socket, 0, SEEK_CUR), ESPIPE);
    FAILS(pread(socket, &byte, 1, 0), ESPIPE);
    FAILS(pwrite(pipe.writer, "x", 1, 0), ESPIPE);
    FAILS(fsync(pipe.writer), EINVAL);
    FAILS(ftruncate(socket, 0), EINVAL);
    FAILS(send(pipe.writer, "x", 1, 0), ENOTSOCK);
    FAILS(listen(file, 1), ENOTSOCK);
    FAILS(read(epoll, &byte, 1), EINVAL);
    FAILS(fchdir(file), ENOTDIR);
    FAILS(openat(socket, "name", O_RDONLY), ENOTDIR);
    FAILS(syscall(SYS_getdents64, file, (char[64]){0}, 64), ENOTDIR);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, pipe.reader, 0), ENODEV);
    FAILS(timerfd_gettime(MUST(eventfd(0, 0)), &(struct itimerspec){0}), EINVAL);
    FAILS(epoll_wait(socket, &(struct epoll_event){0}, 1, 0), EINVAL);
    return done();
}
