/* poll counts entries with events, skips negative ones, and waits for an event or its timeout. */
#include "test/sim/support/program.h"

static struct ends channel;

static void write_soon(void) {
    pause_ms(3);
    put(channel.writer, "x");
}

int main(void) {
    channel = open_pipe(0);
    struct pollfd entries[] = {
        {channel.reader, POLLIN | POLLRDNORM, -1},
        {-1, POLLIN, -1},
        {channel.writer, POLLIN, -1},
        {99, 0, 0},
        {create_file("file", ""), POLLIN | POLLOUT, 0},
    };
    int64_t start = now_ns(CLOCK_MONOTONIC);
    EQUALS(poll(entries, 3, 5), 0);
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 5 * MS);
    CHECK(entries[0].revents == 0 && entries[1].revents == 0 && entries[2].revents == 0);
    EQUALS(poll(entries, 5, -1), 2);
    EQUALS(entries[3].revents, POLLNVAL);
    EQUALS(entries[4].revents, POLLIN | POLLOUT);

    pid_t child = start_child(write_soon);
    EQUALS(poll(entries, 3, -1), 1);
    EQUALS(entries[0].revents, POLLIN | POLLRDNORM);
    EQUALS(outcome(child), 0);
    FAILS(ppoll(entries, 1, &(struct timespec){0, -1}, NULL), EINVAL);
    return done();
}
