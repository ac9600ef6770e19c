/* SIGCHLD describes the child; where it is ignored, children leave no zombie. */
#include "test/sim/support/program.h"

static void exit_soon(void) {
    pause_ms(2);
    _exit(9);
}

int main(void) {
    siginfo_t info;
    sigset_t set = set_of(SIGCHLD);
    set_blocked(SIGCHLD, true);
    pid_t child = start_child(exit_soon);
    EQUALS(sigwaitinfo(&set, &info), SIGCHLD);
    CHECK(info.si_pid == child && info.si_code == CLD_EXITED && info.si_status == 9);
    CHECK(waitpid(child, NULL, WNOHANG) == child);
    set_blocked(SIGCHLD, false);

    handle(SIGCHLD, count_signal, 0);
    child = start_child(exit_soon);
    CHECK(wait(NULL) == child);

    handle(SIGCHLD, SIG_IGN, 0);
    start_child(exit_soon);
    FAILS(wait(NULL), ECHILD);
    handle(SIGCHLD, SIG_DFL, SA_NOCLDWAIT);
    start_child(exit_soon);
    FAILS(wait(NULL), ECHILD);
    return done();
}
