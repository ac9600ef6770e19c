/* Waiters move to a second futex, where a wake-op changes the word and wakes them. */
#include "test/sim/support/program.h"

#include <linux/futex.h>

static uint32_t first, second;

static long futex(int operation, long wake, long more, uint32_t last) {
    return syscall(SYS_futex, &first, operation | FUTEX_PRIVATE_FLAG, wake, more, &second, last);
}

static void *wait_on_first(void *unused) {
    REQUIRE(futex(FUTEX_WAIT, 0, 0, 0) == 0);
    return unused;
}

int main(void) {
    pthread_t one = start_thread(wait_on_first, NULL);
    pthread_t two = start_thread(wait_on_first, NULL);
    FAILS(futex(FUTEX_CMP_REQUEUE, 0, 2, 1), EAGAIN);
    for (long moved = 0; moved < 2; pause_ms(1))
        moved += MUST(futex(FUTEX_CMP_REQUEUE, 0, 2, 0));
    EQUALS(futex(FUTEX_WAKE, 2, 0, 0), 0);
    EQUALS(futex(FUTEX_WAKE_OP, 1, 2, FUTEX_OP(FUTEX_OP_ADD, 3, FUTEX_OP_CMP_NE, 0)), 0);
    EQUALS(futex(FUTEX_WAKE_OP, 1, 2, FUTEX_OP(FUTEX_OP_OR, 4, FUTEX_OP_CMP_EQ, 3)), 2);
    EQUALS(second, 7);
    join_thread(one);
    join_thread(two);
    return done();
}
