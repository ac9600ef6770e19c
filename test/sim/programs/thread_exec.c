/* An exec from a second thread ends the others, and keeps the pid. */
#include "test/sim/support/program.h"

static void *run_again(void *unused) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    MUST(execl("/proc/self/exe", "again", pid, NULL));
    return unused;
}

int main(int argc, char **argv) {
    if (argc == 1) {
        start_thread(run_again, NULL);
        sleep_for_ever();
    }
    CHECK(getpid() == atoi(argv[1]));
    CHECK(gettid() == getpid());
    return done();
}
