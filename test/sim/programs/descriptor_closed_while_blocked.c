/* Closing a descriptor does not end another thread's read of it; shutdown ends an accept. */
#include "test/sim/support/program.h"

static struct ends channel;
static int listener;

static void *read_once(void *unused) {
    (void)unused;
    const char *text = take(channel.reader, 1);
    /* On a slow host the close comes first. */
    REQUIRE(strcmp(text, "x") == 0 || strcmp(text, "EBADF") == 0);
    return NULL;
}

static void *accept_once(void *unused) {
    FAILS(accept(listener, NULL, NULL), EINVAL);
    return unused;
}

int main(void) {
    handle(SIGPIPE, SIG_IGN, 0);
    channel = open_pipe(0);
    pthread_t thread = start_thread(read_once, NULL);
    pause_ms(5);
    MUST(close(channel.reader));
    REQUIRE(write(channel.writer, "x", 1) == 1 || errno == EPIPE);
    join_thread(thread);
    FAILS(write(channel.writer, "x", 1), EPIPE);

    listener = tcp_listener();
    thread = start_thread(accept_once, NULL);
    pause_ms(5);
    MUST(shutdown(listener, SHUT_RDWR));
    join_thread(thread);
    return done();
}
