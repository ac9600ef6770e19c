/* sendfile copies from a file, moving its offset or the one given. */
#include "test/sim/support/program.h"

#include <sys/sendfile.h>

int main(void) {
    int file = create_file("file", "0123456789");
    struct ends ends = tcp_pair();
    off_t offset = 6;
    EQUALS(sendfile(ends.writer, file, &offset, 99), 4);
    EQUALS(offset, 10);
    EQUALS(sendfile(ends.writer, file, &offset, 99), 0);
    SAME_TEXT(take(ends.reader, 99), "6789");
    int copy = create_file("copy", "");
    EQUALS(sendfile(copy, file, NULL, 3), 3);
    EQUALS(lseek(file, 0, SEEK_CUR), 3);
    FAILS(sendfile(copy, open("file", O_WRONLY), NULL, 1), EBADF);
    SAME_TEXT(contents("copy"), "012");

    enum { LARGE = 16 << 20 };
    MUST(ftruncate(file, LARGE));
    MUST(set_option(ends.writer, SOL_SOCKET, SO_SNDBUF, 64 * 1024));
    set_nonblocking(ends.writer, true);
    offset = 0;
    ssize_t sent = sendfile(ends.writer, file, &offset, LARGE);
    CHECK(sent > 0 && sent < LARGE && offset == sent);
    close(ends.writer);
    CHECK(drain(ends.reader) == sent);
    return done();
}
