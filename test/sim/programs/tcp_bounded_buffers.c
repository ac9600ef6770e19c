/* A large write is cut short or blocks, and every byte arrives in order, even after close. */
#include "test/sim/support/program.h"

static unsigned char stream[3 << 20];

static void *send_rest(void *argument) {
    int fd = *(int *)argument;
    ssize_t first = MUST(send(fd, stream, sizeof stream, MSG_DONTWAIT));
    REQUIRE(first > 0 && first < (ssize_t)sizeof stream);
    REQUIRE(write(fd, stream + first, sizeof stream - first) == (ssize_t)sizeof stream - first);
    close(fd);
    return NULL;
}

int main(void) {
    for (size_t i = 0; i < sizeof stream; i++)
        stream[i] = stream_byte(i);
    struct ends ends = tcp_pair();
    MUST(set_option(ends.writer, SOL_SOCKET, SO_SNDBUF, 128 * 1024));
    pthread_t thread = start_thread(send_rest, &ends.writer);
    pause_ms(10);
    size_t offset = 0;
    static unsigned char bytes[50021];
    for (ssize_t size; (size = MUST(read(ends.reader, bytes, sizeof bytes))) > 0; offset += size)
        REQUIRE(offset + size <= sizeof stream && memcmp(bytes, stream + offset, size) == 0);
    EQUALS(offset, sizeof stream);
    join_thread(thread);

    ends = tcp_pair();
    struct timeval timeout = {0, 5000};
    MUST(setsockopt(ends.writer, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout));
    long sent = fill(ends.writer);
    close(ends.writer);
    CHECK(sent > 0 && drain(ends.reader) == sent);
    return done();
}
