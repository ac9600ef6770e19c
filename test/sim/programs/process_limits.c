/* The limit on open files can be read, lowered and inherited, and it binds. */
#include "test/sim/support/program.h"

#include <sys/resource.h>

static void inherit(void) {
    struct rlimit limit;
    EQUALS(getrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK(limit.rlim_cur == 8 && limit.rlim_max == 64);
}

int main(void) {
    int fds[2];
    FAILS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){9, 8}), EINVAL);
    FAILS(getrlimit(99, &(struct rlimit){0}), EINVAL);
    EQUALS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 64}), 0);
    EQUALS(outcome(start_child(inherit)), 0);
    for (int fd = 3; fd < 8; fd++)
        EQUALS(dup(0), fd);
    FAILS(dup(0), EMFILE);
    FAILS(dup2(0, 8), EBADF);
    FAILS(socket(AF_INET, SOCK_STREAM, 0), EMFILE);
    FAILS(open("new", O_CREAT | O_WRONLY, 0644), EMFILE);
    FAILS(access("new", F_OK), ENOENT);
    close(7);
    FAILS(pipe(fds), EMFILE);
    EQUALS(dup(0), 7);
    return done();
}
