/* A failed exec names its cause and leaves the process as it was. */
#include "test/sim/support/program.h"

static int execute(const char *path, const char *text, mode_t mode) {
    close(create_file(path, text));
    MUST(chmod(path, mode));
    return execl(path, path, NULL);
}

int main(void) {
    static char huge[200 * 1024];
    int fd = MUST(open("/dev/null", O_RDONLY | O_CLOEXEC));
    FAILS(execl("missing", "missing", NULL), ENOENT);
    FAILS(execl(".", ".", NULL), EACCES);
    FAILS(execute("plain", "#!/bin/sh\n", 0644), EACCES);
    needs(execute("text", "no program\n", 0755) == -1 && errno != EACCES, "executable scratch");
    FAILS(execute("text", "no program\n", 0755), ENOEXEC);
    FAILS(execute("empty", "", 0755), ENOEXEC);
    FAILS(execute("cut", "\177ELF\2\1\1", 0755), ENOEXEC);
    FAILS(execute("orphan", "#!/missing/interpreter\n", 0755), ENOENT);
    FAILS(execute("loop", "#!./loop\n", 0755), ELOOP);
    FAILS(execl("text/below", "below", NULL), ENOTDIR);
    memset(huge, 'x', sizeof huge - 1);
    FAILS(execl("/bin/true", "true", huge, NULL), E2BIG);
    EQUALS(fcntl(fd, F_GETFD), FD_CLOEXEC);
    return done();
}
