/* The wait calls report each child once, with how it ended. */
#include "test/sim/support/program.h"

#include <sys/resource.h>

static void exit_with_259(void) {
    _exit(259);
}

int main(void) {
    int status = 0;
    siginfo_t info = {0};
    FAILS(wait(NULL), ECHILD);
    pid_t sleeper = start_child(sleep_for_ever);
    EQUALS(waitpid(-1, &status, WNOHANG), 0);
    FAILS(waitpid(getpid(), &status, 0), ECHILD);
    FAILS(waitpid(-1, &status, WNOHANG | 0x1000), EINVAL);
    EQUALS(waitid(P_ALL, 0, &info, WEXITED | WNOHANG), 0);
    EQUALS(info.si_pid, 0);

    pid_t quitter = start_child(exit_with_259);
    EQUALS(waitid(P_PID, quitter, &info, WEXITED | WNOWAIT), 0);
    CHECK(info.si_pid == quitter && info.si_signo == SIGCHLD && info.si_code == CLD_EXITED);
    EQUALS(info.si_status, 3);
    EQUALS(kill(quitter, 0), 0);
    CHECK(wait4(0, &status, 0, &(struct rusage){0}) == quitter);
    EQUALS(status, 3 << 8);
    FAILS(kill(quitter, 0), ESRCH);

    MUST(kill(sleeper, SIGTERM));
    EQUALS(waitid(P_ALL, 0, &info, WEXITED), 0);
    CHECK(info.si_code == CLD_KILLED && info.si_status == SIGTERM);
    FAILS(wait(NULL), ECHILD);
    return done();
}
