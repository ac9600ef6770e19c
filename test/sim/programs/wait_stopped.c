/* A stopped child does nothing until it is continued, and wait reports both changes. */
#include "test/sim/support/program.h"

static struct ends requests, replies;

static void echo(void) {
    for (;;)
        put(replies.writer, take(requests.reader, 1));
}

int main(void) {
    int status = 0;
    requests = open_pipe(0);
    replies = open_pipe(0);
    pid_t child = start_child(echo);
    pause_ms(2);
    MUST(kill(child, SIGSTOP));
    CHECK(waitpid(child, &status, WUNTRACED) == child);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    EQUALS(waitpid(child, &status, WUNTRACED | WNOHANG), 0);
    put(requests.writer, "x");
    pause_ms(10);
    EQUALS(unread_bytes(replies.reader), 0);

    MUST(kill(child, SIGCONT));
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    SAME_TEXT(take(replies.reader, 1), "x");
    MUST(kill(child, SIGSTOP));
    CHECK(waitpid(child, &status, WUNTRACED) == child);
    MUST(kill(child, SIGKILL));
    EQUALS(outcome(child), -SIGKILL);
    return done();
}
