/* A futex wait checks its word, times out, and wakes one waiter at a time. */
#include "test/sim/support/program.h"

#include <linux/futex.h>

static uint32_t word;

static long futex(void *address, int operation, uint32_t value, const struct timespec *timeout) {
    return syscall(SYS_futex, address, operation | FUTEX_PRIVATE_FLAG, value, timeout, NULL, 0);
}

static void *wait_once(void *unused) {
    REQUIRE(futex(&word, FUTEX_WAIT, 0, NULL) == 0);
    return unused;
}

int main(void) {
    FAILS(futex(&word, FUTEX_WAIT, 1, NULL), EAGAIN);
    FAILS(futex((char *)&word + 1, FUTEX_WAIT, 0, NULL), EINVAL);
    FAILS(futex(NULL, FUTEX_WAIT, 0, NULL), EFAULT);
    FAILS(futex(&word, FUTEX_WAIT, 0, &(struct timespec){0, -1}), EINVAL);
    FAILS(futex(&word, FUTEX_WAIT, 0, &(struct timespec){0, 0}), ETIMEDOUT);
    int64_t start = now_ns(CLOCK_MONOTONIC);
    FAILS(futex(&word, FUTEX_WAIT, 0, &(struct timespec){0, 5 * MS}), ETIMEDOUT);
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 5 * MS);
    EQUALS(futex(&word, FUTEX_WAKE, 1, NULL), 0);

    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(wait_once, NULL);
    for (size_t woken = 0; woken < COUNT(threads);) {
        pause_ms(1);
        long count = futex(&word, FUTEX_WAKE, 1, NULL);
        REQUIRE(count == 0 || count == 1);
        woken += count;
    }
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
    return done();
}
