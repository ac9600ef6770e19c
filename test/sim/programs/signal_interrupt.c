/* Without SA_RESTART, a handled signal ends every blocking call with EINTR. */
#include "test/sim/support/program.h"

#include <linux/futex.h>
#include <sys/file.h>

int main(void) {
    char byte;
    struct ends empty = open_pipe(0);
    struct ends full = open_pipe(O_NONBLOCK);
    fill(full.writer);
    set_nonblocking(full.writer, false);
    struct ends connection = tcp_pair();
    int listener = tcp_listener();
    MUST(flock(create_file("lock", ""), LOCK_EX));
    int locked = MUST(open("lock", O_RDONLY));
    pid_t child = start_child(sleep_for_ever);

    handle(SIGALRM, count_signal, 0);
    tick_every_ms(2);
    FAILS(pause(), EINTR);
    FAILS(read(empty.reader, &byte, 1), EINTR);
    FAILS(write(full.writer, "x", 1), EINTR);
    FAILS(recv(connection.reader, &byte, 1, 0), EINTR);
    FAILS(accept(listener, NULL, NULL), EINTR);
    FAILS(flock(locked, LOCK_EX), EINTR);
    FAILS(wait(NULL), EINTR);
    FAILS(syscall(SYS_futex, &(uint32_t){0}, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0), EINTR);
    tick_every_ms(0);
    kill(child, SIGKILL);
    EQUALS(outcome(child), -SIGKILL);
    return done();
}
