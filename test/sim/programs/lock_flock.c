/* An flock belongs to the open file, and is released with its last descriptor. */
#include "test/sim/support/program.h"

#include <sys/file.h>

static int first, second;

static void wait_for_lock(void) {
    close(first);
    MUST(flock(second, LOCK_EX));
    REQUIRE(access("released", F_OK) == 0);
}

int main(void) {
    first = create_file("file", "");
    second = MUST(open("file", O_RDONLY));
    EQUALS(flock(first, LOCK_SH), 0);
    EQUALS(flock(second, LOCK_SH | LOCK_NB), 0);
    FAILS(flock(second, LOCK_EX | LOCK_NB), EAGAIN);
    EQUALS(flock(second, LOCK_UN), 0);
    EQUALS(flock(first, LOCK_EX | LOCK_NB), 0);
    FAILS(flock(first, 0), EINVAL);
    close(dup(first));
    FAILS(flock(second, LOCK_SH | LOCK_NB), EAGAIN);
    EQUALS(fcntl(second, F_SETLK, &(struct flock){.l_type = F_RDLCK}), 0);

    pid_t child = start_child(wait_for_lock);
    pause_ms(5);
    close(create_file("released", ""));
    close(first);
    EQUALS(outcome(child), 0);
    FAILS(flock(open("file", O_RDONLY), LOCK_SH | LOCK_NB), EAGAIN);
    EQUALS(flock(open(".", O_RDONLY), LOCK_EX), 0);
    return done();
}
