/* What survives an exec: arguments, open files, masks, ignored signals and the alarm. */
#include "test/sim/support/program.h"

#include <sys/auxv.h>

enum { KEPT = 20, CLOSED = 21 };

static int after_exec(char **argv) {
    SAME_TEXT(argv[0], "other name");
    SAME_TEXT(argv[1], "");
    SAME_TEXT(argv[2], "two words");
    SAME_TEXT(environ[0], "ONLY=this");
    CHECK(environ[1] == NULL);
    EQUALS(getauxval(AT_PAGESZ), PAGE);
    CHECK(getauxval(AT_UID) == getuid() && getauxval(AT_SECURE) == 0);
    SAME_TEXT(take(KEPT, 9), "def");
    FAILS(fcntl(CLOSED, F_GETFD), EBADF);
    CHECK(is_blocked(SIGHUP) && is_pending(SIGHUP));
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
    CHECK(signal(SIGUSR2, SIG_DFL) == SIG_IGN);
    CHECK(alarm(0) > 0);
    stack_t stack;
    MUST(sigaltstack(NULL, &stack));
    EQUALS(stack.ss_flags, SS_DISABLE);
    return done();
}

int main(int argc, char **argv) {
    static char stack[64 * 1024];
    if (argc > 1)
        return after_exec(argv);
    MUST(dup2(create_file("file", "abcdef"), KEPT));
    MUST(dup3(KEPT, CLOSED, O_CLOEXEC));
    take(KEPT, 3);
    set_blocked(SIGHUP, true);
    raise(SIGHUP);
    handle(SIGUSR1, count_signal, 0);
    handle(SIGUSR2, SIG_IGN, 0);
    MUST(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    alarm(100);
    char *arguments[] = {"other name", "", "two words", NULL};
    MUST(fexecve(MUST(open("/proc/self/exe", O_RDONLY | O_CLOEXEC)), arguments,
                 (char *[]){"ONLY=this", NULL}));
    return 1;
}
