/* A process outlives its first thread, and exit from any thread ends them all. */
#include "test/sim/support/program.h"

static pthread_t first;

static void *outlive_first(void *unused) {
    (void)unused;
    join_thread(first);
    EQUALS(write(create_file("file", ""), "memory is still readable", 24), 24);
    exit(5);
}

static void first_thread_leaves(void) {
    first = pthread_self();
    start_thread(outlive_first, NULL);
    pthread_exit(NULL);
}

static void *block(void *unused) {
    sleep_for_ever();
    return unused;
}

static void *end_process(void *unused) {
    (void)unused;
    pause_ms(2);
    _exit(6);
}

static void other_thread_exits(void) {
    start_thread(block, NULL);
    start_thread(end_process, NULL);
    sleep_for_ever();
}

static void only_thread_exits(void) {
    syscall(SYS_exit, 7);
}

int main(void) {
    EQUALS(outcome(start_child(first_thread_leaves)), 5);
    EQUALS(outcome(start_child(other_thread_exits)), 6);
    EQUALS(outcome(start_child(only_thread_exits)), 7);
    return done();
}
