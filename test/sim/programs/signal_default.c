/* Unhandled signals end the process; so does a fault that is blocked or ignored. */
#include "test/sim/support/program.h"

#include <sys/resource.h>

static int chosen;

static void raise_chosen(void) {
    handle(chosen, SIG_DFL, 0);
    raise(chosen);
}

static void fault(void) {
    *(volatile char *)MUST(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
}

static void fault_while_blocked(void) {
    handle(SIGSEGV, count_signal, 0);
    set_blocked(SIGSEGV, true);
    fault();
}

static void fault_while_ignored(void) {
    handle(SIGSEGV, SIG_IGN, 0);
    fault();
}

static void signal_without_stack(void) {
    void *memory = MUST(mmap(NULL, 16 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    MUST(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 16 * PAGE}, NULL));
    handle(SIGUSR1, count_signal, SA_ONSTACK);
    raise(SIGUSR1);
}

int main(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGBUS, SIGPIPE, SIGALRM, SIGSYS, 40, 64};
    MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    for (size_t i = 0; i < COUNT(fatal); i++) {
        chosen = fatal[i];
        EQUALS(outcome(start_child(raise_chosen)), -chosen);
    }
    EQUALS(outcome(start_child(abort)), -SIGABRT);
    EQUALS(outcome(start_child(fault)), -SIGSEGV);
    EQUALS(outcome(start_child(fault_while_blocked)), -SIGSEGV);
    EQUALS(outcome(start_child(fault_while_ignored)), -SIGSEGV);
    EQUALS(outcome(start_child(signal_without_stack)), -SIGSEGV);
    return done();
}
