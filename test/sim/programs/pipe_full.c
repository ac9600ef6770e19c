/* A full pipe refuses or blocks its writer, and never splits a write of up to PIPE_BUF. */
#include "test/sim/support/program.h"

#include <limits.h>

static char bytes[1 << 20];
static struct ends channel;

static void write_all(void) {
    REQUIRE(write(channel.writer, bytes, sizeof bytes) == sizeof bytes);
}

int main(void) {
    channel = open_pipe(O_NONBLOCK);
    int capacity = MUST(fcntl(channel.writer, F_GETPIPE_SZ));
    CHECK(write(channel.writer, bytes, capacity - 10) == capacity - 10);
    FAILS(write(channel.writer, bytes, PIPE_BUF), EAGAIN);
    EQUALS(write(channel.writer, bytes, 10), 10);
    EQUALS(readiness(channel.writer), 0);
    CHECK(read(channel.reader, bytes, sizeof bytes) == capacity);
    EQUALS(readiness(channel.writer), POLLOUT);
    CHECK(write(channel.writer, bytes, sizeof bytes) == capacity);

    channel = open_pipe(0);
    pid_t child = start_child(write_all);
    close(channel.writer);
    EQUALS(drain(channel.reader), sizeof bytes);
    EQUALS(outcome(child), 0);
    return done();
}
