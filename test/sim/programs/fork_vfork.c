/* The parent of a vfork shares its memory and waits until the child exits or execs. */
#include "test/sim/support/program.h"

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
static volatile int shared;

int main(void) {
    pid_t child = vfork();
    if (child == 0) {
        pause_ms(5);
        shared = 1;
        close(0);
        _exit(3);
    }
    EQUALS(shared, 1);
    EQUALS(fcntl(0, F_GETFD), 0);
    EQUALS(outcome(child), 3);

    child = vfork();
    if (child == 0) {
        shared = 2;
        execl("/bin/sleep", "sleep", "100", NULL);
        _exit(1);
    }
    EQUALS(shared, 2);
    EQUALS(kill(child, SIGTERM), 0);
    EQUALS(outcome(child), -SIGTERM);
    return done();
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
