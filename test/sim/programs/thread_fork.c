/* A fork from a second thread copies that thread alone, and any thread can wait for the child. */
#include "test/sim/support/program.h"

static pid_t child;

static void *nothing(void *unused) {
    return unused;
}

static void in_child(void) {
    REQUIRE(gettid() == getpid());
    join_thread(start_thread(nothing, NULL));
    syscall(SYS_exit, 4);
}

static void *fork_child(void *unused) {
    child = start_child(in_child);
    return unused;
}

int main(void) {
    join_thread(start_thread(fork_child, NULL));
    EQUALS(outcome(child), 4);
    return done();
}
