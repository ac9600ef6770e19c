/* Crashes in the way that its argument names. job_test.c expects these line numbers. */
#include "test/sim/support/program.h"

#include <assert.h>

static void write_nowhere(void) {
    *(volatile char *)8 = 1;
}

static void *thread_body(void *unused) {
    write_nowhere();
    return unused;
}

static void fail_assertion(int count) {
    assert(count == 0);
}

static int recurse(int depth) {
    return depth < 0 ? 0 : recurse(depth + 1) + 1;
}

static void raise_again(int signal) {
    raise(signal);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "in_thread") == 0)
        join_thread(start_thread(thread_body, NULL));
    if (strcmp(argv[1], "assertion") == 0)
        fail_assertion(argc);
    if (strcmp(argv[1], "overflow") == 0)
        return recurse(0);
    handle(SIGSEGV, raise_again, SA_RESETHAND | SA_NODEFER);
    write_nowhere();
    return 0;
}
