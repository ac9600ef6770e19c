/* SA_RESTART resumes reads, but never sleeps, polls or a write that has made progress. */
#include "test/sim/support/program.h"

static struct ends channel;

static void write_on_third_tick(int signal) {
    if (++caught[signal] == 3)
        put(channel.writer, "x");
}

int main(void) {
    static char big[4 << 20];
    channel = open_pipe(0);
    int epoll = MUST(epoll_create1(0));
    int timed = tcp_pair().reader;
    MUST(setsockopt(timed, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){100, 0},
                    sizeof(struct timeval)));
    handle(SIGALRM, write_on_third_tick, SA_RESTART);
    tick_every_ms(2);
    SAME_TEXT(take(channel.reader, 1), "x");

    struct timespec left = {0};
    FAILS(nanosleep(&(struct timespec){100, 0}, &left), EINTR);
    CHECK(left.tv_sec > 50 && left.tv_sec <= 100);
    FAILS(poll(NULL, 0, -1), EINTR);
    FAILS(select(0, NULL, NULL, NULL, NULL), EINTR);
    FAILS(epoll_wait(epoll, &(struct epoll_event){0}, 1, -1), EINTR);
    SAME_TEXT(take(timed, 1), "EINTR");
    ssize_t written = write(channel.writer, big, sizeof big);
    tick_every_ms(0);
    CHECK(written > 0 && written == unread_bytes(channel.reader));
    return done();
}
