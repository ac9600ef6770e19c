/* Handlers with SA_ONSTACK run on the alternate stack, even after a stack overflow. */
#include "test/sim/support/program.h"

#include <setjmp.h>

static char memory[128 * 1024];
static sigjmp_buf escape;
static volatile bool on_stack;

static int stack_flags(void) {
    stack_t stack;
    MUST(sigaltstack(NULL, &stack));
    return stack.ss_flags;
}

static void note_stack(int signal) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    on_stack = frame - (uintptr_t)memory < sizeof memory;
    if (signal == SIGSEGV)
        siglongjmp(escape, 1);
    EQUALS(stack_flags(), on_stack ? SS_ONSTACK : 0);
    if (on_stack)
        FAILS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
}

static void *overflow(void *unused) {
    EQUALS(stack_flags(), SS_DISABLE);
    MUST(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL));
    if (sigsetjmp(escape, 1) == 0)
        __asm__ volatile("1: call 1b");
    CHECK(on_stack);
    EQUALS(stack_flags(), 0);
    return unused;
}

int main(void) {
    FAILS(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 100}, NULL), ENOMEM);
    MUST(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL));
    handle(SIGUSR1, note_stack, SA_ONSTACK);
    raise(SIGUSR1);
    CHECK(on_stack);
    handle(SIGUSR1, note_stack, 0);
    raise(SIGUSR1);
    CHECK(!on_stack);
    handle(SIGSEGV, note_stack, SA_ONSTACK);
    join_thread(start_thread(overflow, NULL));
    return done();
}
