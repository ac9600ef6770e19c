/* An orphan runs on under a new parent, and gets the signal that it asked for. */
#include "test/sim/support/program.h"

#include <sys/prctl.h>

static struct ends ready, result;

static void grandchild(void) {
    pid_t parent = getppid();
    sigset_t set = set_of(SIGUSR1);
    set_blocked(SIGUSR1, true);
    MUST(prctl(PR_SET_PDEATHSIG, SIGUSR1));
    put(ready.writer, "x");
    MUST(sigwaitinfo(&set, NULL));
    put(result.writer, getppid() == parent ? "same parent" : "new parent");
}

static void child(void) {
    start_child(grandchild);
    take(ready.reader, 1);
}

int main(void) {
    ready = open_pipe(0);
    result = open_pipe(0);
    EQUALS(outcome(start_child(child)), 0);
    close(result.writer);
    SAME_TEXT(take(result.reader, 99), "new parent");
    SAME_TEXT(take(result.reader, 99), "");
    FAILS(wait(NULL), ECHILD);
    return done();
}
