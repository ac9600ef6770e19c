/* Opening a named pipe waits for its other end. */
#include "test/sim/support/program.h"

static void write_message(void) {
    put(MUST(open("fifo", O_WRONLY)), "hello");
}

int main(void) {
    EQUALS(mkfifo("fifo", 0600), 0);
    CHECK(S_ISFIFO(status_of("fifo").st_mode));
    FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
    pid_t child = start_child(write_message);
    SAME_TEXT(contents("fifo"), "hello");
    EQUALS(outcome(child), 0);
    int both = MUST(open("fifo", O_RDWR | O_NONBLOCK));
    SAME_TEXT(take(both, 9), "EAGAIN");
    put(both, "again");
    SAME_TEXT(take(both, 9), "again");
    return done();
}
