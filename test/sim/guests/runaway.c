/* Never ends, in the way that its argument names. Only for the simulation, which stops it. */
#include "test/sim/support/program.h"

static void *block(void *unused) {
    sleep_for_ever();
    return unused;
}

int main(int argc, char **argv) {
    needs_simulation();
    REQUIRE(argc == 2);
    for (const char *mode = argv[1];;) {
        if (strcmp(mode, "map") == 0)
            munmap(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE);
        if (strcmp(mode, "flood") == 0)
            dprintf(2, "%999s\n", "again");
        if (strcmp(mode, "fork") == 0)
            fork();
        if (strcmp(mode, "threads") == 0)
            start_thread(block, NULL);
        if (strcmp(mode, "yield") == 0)
            sched_yield();
        if (strcmp(mode, "clock") == 0)
            now_ns(CLOCK_MONOTONIC);
        if (strcmp(mode, "nap") == 0)
            usleep(1);
    }
}
