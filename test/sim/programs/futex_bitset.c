/* A bitset wait has an absolute deadline on either clock, and wakes for its own bits only. */
#include "test/sim/support/program.h"

#include <linux/futex.h>

static uint32_t word;

static long futex(int operation, uint32_t value, const struct timespec *deadline, uint32_t bits) {
    return syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, deadline, NULL, bits);
}

static void times_out(clockid_t clock, int flag) {
    int64_t end = now_ns(clock) + 5 * MS;
    struct timespec deadline = timespec_of(end);
    FAILS(futex(FUTEX_WAIT_BITSET | flag, 0, &deadline, 1), ETIMEDOUT);
    CHECK(now_ns(clock) >= end);
}

static void *wait_for_bit_2(void *unused) {
    REQUIRE(futex(FUTEX_WAIT_BITSET, 0, NULL, 2) == 0);
    return unused;
}

int main(void) {
    FAILS(futex(FUTEX_WAIT_BITSET, 0, &(struct timespec){0, 0}, 0), EINVAL);
    times_out(CLOCK_MONOTONIC, 0);
    times_out(CLOCK_REALTIME, FUTEX_CLOCK_REALTIME);
    pthread_t thread = start_thread(wait_for_bit_2, NULL);
    pause_ms(5);
    EQUALS(futex(FUTEX_WAKE_BITSET, 1, NULL, 5), 0);
    while (MUST(futex(FUTEX_WAKE_BITSET, 1, NULL, 6)) == 0)
        pause_ms(1);
    join_thread(thread);
    return done();
}
