/* A bad pointer or count is an error of the call, and leaves the file as it was. */
#include "test/sim/support/program.h"

#include <limits.h>
#include <sys/utsname.h>

int main(void) {
    static char long_path[PATH_MAX + 1];
    char *bad = MUST(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    char *constant = MUST(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    int file = create_file("file", "abc");
    struct ends pipe = open_pipe(0);
    struct ends connection = tcp_pair();
    put(pipe.writer, "abc");
    put(connection.writer, "abc");

    FAILS(read(file, bad, 3), EFAULT);
    FAILS(read(file, constant, 3), EFAULT);
    FAILS(read(pipe.reader, bad, 3), EFAULT);
    FAILS(read(connection.reader, bad, 3), EFAULT);
    FAILS(write(file, bad, 3), EFAULT);
    FAILS(write(connection.writer, bad, 3), EFAULT);
    SAME_TEXT(take(file, 9), "abc");

    FAILS(syscall(SYS_writev, file, bad, 1), EFAULT);
    FAILS(syscall(SYS_writev, file, constant, IOV_MAX + 1), EINVAL);
    FAILS(writev(file, &(struct iovec){constant, SIZE_MAX}, 1), EINVAL);
    FAILS(open(bad, O_RDONLY), EFAULT);
    FAILS(stat(".", (struct stat *)bad), EFAULT);
    FAILS(pipe2((int *)bad, 0), EFAULT);
    FAILS(uname((struct utsname *)bad), EFAULT);
    FAILS(syscall(SYS_nanosleep, bad, NULL), EFAULT);
    FAILS(syscall(SYS_poll, bad, 1, 0), EFAULT);
    FAILS(syscall(SYS_poll, constant, INT_MAX, 0), EINVAL);
    FAILS(syscall(SYS_execve, "/bin/true", bad, NULL), EFAULT);
    memset(long_path, '/', PATH_MAX);
    FAILS(open(long_path, O_RDONLY), ENAMETOOLONG);
    return done();
}
