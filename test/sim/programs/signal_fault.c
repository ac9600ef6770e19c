/* A handler sees the fault's address and registers, and can repair either and go on. */
#include "test/sim/support/program.h"

#include <ucontext.h>

static char *page;
static volatile siginfo_t last;

static void unprotect(int signal, siginfo_t *info, void *context) {
    REQUIRE(signal == SIGSEGV && context);
    last = *info;
    MUST(mmap(page, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

static void skip_two_bytes(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    last = *info;
    registers[REG_RAX] += signal;
    registers[REG_RIP] += signal == SIGTRAP ? 0 : 2;
}

int main(void) {
    handle_with_info(SIGSEGV, unprotect, 0);
    page = MUST(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    *(volatile char *)(page + 5) = 'x';
    CHECK(last.si_code == SEGV_ACCERR && last.si_addr == page + 5 && page[5] == 'x');
    MUST(munmap(page, PAGE));
    EQUALS(*(volatile char *)(page + 6), 0);
    CHECK(last.si_code == SEGV_MAPERR && last.si_addr == page + 6);

    long value = 100;
    handle_with_info(SIGILL, skip_two_bytes, 0);
    __asm__ volatile("ud2" : "+a"(value));
    EQUALS(value, 100 + SIGILL);
    handle_with_info(SIGFPE, skip_two_bytes, 0);
    __asm__ volatile("div %%ecx" : "+a"(value) : "c"(0) : "rdx");
    EQUALS(last.si_code, FPE_INTDIV);
    handle_with_info(SIGTRAP, skip_two_bytes, 0);
    __asm__ volatile("int3" : "+a"(value));
    EQUALS(value, 100 + SIGILL + SIGFPE + SIGTRAP);
    return done();
}
