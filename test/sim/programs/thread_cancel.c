/* Cancelling a thread that is blocked in a read unwinds it through the signal frame. */
#include "test/sim/support/program.h"

static bool cleaned;

static void clean(void *unused) {
    (void)unused;
    cleaned = true;
}

static void *block_in_read(void *unused) {
    pthread_cleanup_push(clean, NULL);
    take(open_pipe(0).reader, 1);
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    pthread_t thread = start_thread(block_in_read, NULL);
    pause_ms(5);
    EQUALS(pthread_cancel(thread), 0);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
    CHECK(cleaned);
    return done();
}
