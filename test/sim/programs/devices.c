/* The files of /dev that programs rely on. */
#include "test/sim/support/program.h"

int main(void) {
    char bytes[4] = "xxxx";
    int null = MUST(open("/dev/null", O_RDWR | O_CREAT | O_TRUNC, 0666));
    EQUALS(write(null, "abc", 3), 3);
    SAME_TEXT(take(null, 9), "");
    EQUALS(lseek(null, 5, SEEK_SET), 0);
    EQUALS(readiness(null), POLLIN | POLLOUT);
    CHECK(S_ISCHR(status_of("/dev/null").st_mode) && !isatty(null) && !isatty(1));
    EQUALS(read(open("/dev/zero", O_RDONLY), bytes, 4), 4);
    CHECK(memcmp(bytes, "\0\0\0", 4) == 0);
    FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);
    SAME_TEXT(take(0, 9), "");

    struct ends errors = open_pipe(0);
    MUST(dup2(errors.writer, 2));
    put(MUST(open("/dev/stderr", O_WRONLY | O_CREAT | O_TRUNC, 0644)), "by name");
    SAME_TEXT(take(errors.reader, 99), "by name");
    return done();
}
