/* A child copies memory, descriptors and signal settings, but no pending signal or timer. */
#include "test/sim/support/program.h"

static int copied = 1, *shared, file;
static pid_t parent;

static void child(void) {
    CHECK(getppid() == parent && getpid() != parent);
    copied = 2;
    *shared = 2;
    SAME_TEXT(take(file, 3), "abc");
    close(file);
    CHECK(is_blocked(SIGUSR1) && !is_pending(SIGUSR1));
    EQUALS(alarm(0), 0);
    raise(SIGUSR2);
    EQUALS(caught[SIGUSR2], 1);
    EQUALS(umask(0), 027);
    MUST(chdir("/"));
}

int main(void) {
    parent = getpid();
    shared = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    file = create_file("file", "abcdef");
    set_blocked(SIGUSR1, true);
    raise(SIGUSR1);
    handle(SIGUSR2, count_signal, 0);
    alarm(100);
    umask(027);
    EQUALS(outcome(start_child(child)), 0);
    EQUALS(copied, 1);
    EQUALS(*shared, 2);
    SAME_TEXT(take(file, 9), "def");
    EQUALS(umask(0), 027);
    EQUALS(access("file", F_OK), 0);
    return done();
}
