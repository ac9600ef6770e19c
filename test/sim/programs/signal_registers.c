/* A handler starts with clean floating-point state, and cannot disturb the interrupted code's. */
#include "test/sim/support/program.h"

#include <fenv.h>

static bool has_avx;

static void clobber(int signal) {
    caught[signal]++;
    REQUIRE(fegetround() == FE_TONEAREST);
    REQUIRE((__builtin_ia32_stmxcsr() & 0x6000) == 0);
    fesetround(FE_DOWNWARD);
    __asm__ volatile("pxor %%xmm7, %%xmm7; xor %%r8, %%r8" ::: "xmm7", "r8");
    if (has_avx)
        __asm__ volatile("vzeroall");
}

#define SIGNAL_BETWEEN(before, after)                                       \
    __asm__ volatile(before "; syscall; " after                             \
                     : "+a"(call)                                           \
                     : "D"(pid), "S"(SIGUSR1), [in] "r"(in), [out] "r"(out) \
                     : "rcx", "r8", "r11", "xmm7", "memory")

int main(void) {
    static const uint64_t in[4] = {1, 2, 3, 4};
    uint64_t out[4] = {0};
    long pid = getpid();
    has_avx = __builtin_cpu_supports("avx");
    handle(SIGUSR1, clobber, 0);
    fesetround(FE_UPWARD);

    long call = SYS_kill;
    SIGNAL_BETWEEN("movdqu (%[in]), %%xmm7; mov 16(%[in]), %%r8; movq $4, -128(%%rsp)",
                   "movdqu %%xmm7, (%[out]); mov %%r8, 16(%[out]);"
                   "mov -128(%%rsp), %%r8; mov %%r8, 24(%[out])");
    CHECK(call == 0 && caught[SIGUSR1] == 1 && memcmp(in, out, sizeof in) == 0);
    CHECK(fegetround() == FE_UPWARD && (__builtin_ia32_stmxcsr() & 0x6000) == 0x4000);
    if (has_avx) {
        call = SYS_kill;
        SIGNAL_BETWEEN("vmovdqu (%[in]), %%ymm7", "vmovdqu %%ymm7, (%[out])");
        REQUIRE(memcmp(in, out, sizeof in) == 0);
    }
    return done();
}
