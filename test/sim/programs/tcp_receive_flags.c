/* Short reads, peeking, waiting for all, not waiting, scattering, and the receive timeout. */
#include "test/sim/support/program.h"

static void *send_in_pieces(void *fd) {
    for (int i = 0; i < 3; i++) {
        pause_ms(2);
        put(*(int *)fd, "xy");
    }
    return NULL;
}

int main(void) {
    char text[16] = "";
    struct ends ends = tcp_pair();
    FAILS(recv(ends.reader, text, 1, MSG_DONTWAIT), EAGAIN);
    struct iovec pieces[] = {{"abc", 3}, {"def", 3}};
    EQUALS(sendmsg(ends.writer, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, 0), 6);
    EQUALS(recv(ends.reader, text, 6, MSG_PEEK | MSG_WAITALL), 6);
    EQUALS(unread_bytes(ends.reader), 6);
    SAME_TEXT(take(ends.reader, 1), "a");
    EQUALS(readv(ends.reader, (struct iovec[]){{text + 4, 2}, {text, 4}}, 2), 5);
    SAME_TEXT(text, "defdbc");

    pthread_t thread = start_thread(send_in_pieces, &ends.writer);
    EQUALS(recv(ends.reader, text, 6, MSG_WAITALL), 6);
    SAME_TEXT(text, "xyxyxy");
    join_thread(thread);

    struct timeval timeout = {0, 20000};
    MUST(setsockopt(ends.reader, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    int64_t start = now_ns(CLOCK_MONOTONIC);
    SAME_TEXT(take(ends.reader, 1), "EAGAIN");
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 10 * MS);
    put(ends.writer, "end");
    close(ends.writer);
    await(ends.reader, POLLRDHUP);
    EQUALS(recv(ends.reader, text, sizeof text, MSG_WAITALL), 3);
    return done();
}
