/* splice moves bytes from one connection through a pipe to another, and loses none. */
#include "test/sim/support/program.h"

int main(void) {
    struct ends in = tcp_pair();
    struct ends middle = open_pipe(0);
    struct ends out = tcp_pair();
    FAILS(splice(middle.reader, NULL, out.writer, NULL, 9, SPLICE_F_NONBLOCK), EAGAIN);
    FAILS(splice(in.reader, NULL, out.writer, NULL, 9, 0), EINVAL);
    put(in.writer, "abcdef");
    close(in.writer);
    EQUALS(splice(in.reader, NULL, middle.writer, NULL, 4, 0), 4);
    EQUALS(splice(middle.reader, NULL, out.writer, NULL, 3, 0), 3);
    SAME_TEXT(take(out.reader, 9), "abc");
    SAME_TEXT(take(middle.reader, 9), "d");
    SAME_TEXT(take(in.reader, 9), "ef");
    EQUALS(splice(in.reader, NULL, middle.writer, NULL, 4, 0), 0);
    return done();
}
