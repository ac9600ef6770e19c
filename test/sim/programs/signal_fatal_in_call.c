/* A signal without a handler ends a process whatever call it is blocked in. */
#include "test/sim/support/program.h"

static struct ends silent;

static void block_in_read(void) {
    take(silent.reader, 1);
}

static void block_in_poll(void) {
    await(silent.reader, POLLIN);
}

static void *read_in_thread(void *unused) {
    block_in_read();
    return unused;
}

static void block_in_join(void) {
    join_thread(start_thread(read_in_thread, NULL));
}

int main(void) {
    void (*const ways[])(void) = {block_in_read, block_in_poll, block_in_join};
    silent = open_pipe(0);
    for (size_t i = 0; i < COUNT(ways); i++) {
        pid_t child = start_child(ways[i]);
        pause_ms(20);
        MUST(kill(child, SIGTERM));
        EQUALS(outcome(child), -SIGTERM);
    }
    return done();
}
