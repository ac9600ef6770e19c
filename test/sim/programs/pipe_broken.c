/* Writing to a pipe without readers raises SIGPIPE, also in a writer that was blocked. */
#include "test/sim/support/program.h"

static struct ends channel;

static void write_for_ever(void) {
    static char bytes[PAGE];
    close(channel.reader);
    while (write(channel.writer, bytes, sizeof bytes) > 0)
        continue;
}

int main(void) {
    channel = open_pipe(0);
    pid_t child = start_child(write_for_ever);
    pause_ms(5);
    close(channel.reader);
    EQUALS(outcome(child), -SIGPIPE);
    CHECK(readiness(channel.writer) & POLLERR);
    handle(SIGPIPE, count_signal, 0);
    FAILS(write(channel.writer, "x", 1), EPIPE);
    EQUALS(caught[SIGPIPE], 1);
    return done();
}
