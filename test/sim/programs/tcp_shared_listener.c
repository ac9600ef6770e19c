/* Forked workers accept from one listener, and a connection closes with its last descriptor. */
#include "test/sim/support/program.h"

static int listener;

static void serve_one(void) {
    int fd = MUST(accept(listener, NULL, NULL));
    put(fd, take(fd, 9));
}

int main(void) {
    pid_t workers[3];
    listener = tcp_listener();
    for (size_t i = 0; i < COUNT(workers); i++)
        workers[i] = start_child(serve_one);
    for (size_t i = 0; i < COUNT(workers); i++) {
        int fd = tcp_client(listener);
        put(fd, "ping");
        SAME_TEXT(take(fd, 9), "ping");
        SAME_TEXT(take(fd, 9), "");
    }
    for (size_t i = 0; i < COUNT(workers); i++)
        EQUALS(outcome(workers[i]), 0);

    struct ends ends = tcp_pair();
    pid_t holder = start_child(sleep_for_ever);
    close(ends.writer);
    pause_ms(5);
    EQUALS(readiness(ends.reader), POLLOUT);
    kill(holder, SIGKILL);
    SAME_TEXT(take(ends.reader, 9), "");
    EQUALS(outcome(holder), -SIGKILL);
    return done();
}
