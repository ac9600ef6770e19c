/* An epoll can be watched but not in a circle, and an entry added meanwhile wakes its waiter. */
#include "test/sim/support/program.h"

static int inner;
static struct ends channel;

static void *add_ready_entry(void *unused) {
    pause_ms(3);
    watch(inner, EPOLL_CTL_ADD, channel.reader, EPOLLIN);
    return unused;
}

int main(void) {
    int outer = MUST(epoll_create1(0));
    inner = MUST(epoll_create1(0));
    channel = open_pipe(0);
    put(channel.writer, "x");
    watch(outer, EPOLL_CTL_ADD, inner, EPOLLIN);
    FAILS(epoll_ctl(inner, EPOLL_CTL_ADD, outer, &(struct epoll_event){.events = EPOLLIN}), ELOOP);
    EQUALS(readiness(inner), 0);
    pthread_t thread = start_thread(add_ready_entry, NULL);
    EQUALS(next_events(outer, -1), EPOLLIN);
    join_thread(thread);
    EQUALS(readiness(outer), POLLIN);
    take(channel.reader, 1);
    EQUALS(next_events(outer, 0), 0);
    EQUALS(readiness(inner), 0);
    return done();
}
