/* A signal goes to the thread that it names, or else to one that does not block it. */
#include "test/sim/support/program.h"

static struct ends reports;
static volatile pid_t receiver, worker;

static void report(int signal) {
    (void)signal;
    receiver = gettid();
    put(reports.writer, "x");
}

static void *accept_signals(void *unused) {
    CHECK(is_blocked(SIGUSR1) && !is_pending(SIGUSR2));
    worker = gettid();
    set_blocked(SIGUSR1, false);
    set_blocked(SIGUSR2, false);
    put(reports.writer, "x");
    sleep_for_ever();
    return unused;
}

int main(void) {
    reports = open_pipe(0);
    handle(SIGUSR1, report, 0);
    handle(SIGUSR2, report, 0);
    set_blocked(SIGUSR1, true);
    set_blocked(SIGUSR2, true);
    raise(SIGUSR2);
    pthread_t thread = start_thread(accept_signals, NULL);
    take(reports.reader, 1);

    kill(getpid(), SIGUSR1);
    take(reports.reader, 1);
    CHECK(receiver == worker);
    CHECK(is_pending(SIGUSR2));
    set_blocked(SIGUSR2, false);
    take(reports.reader, 1);
    CHECK(receiver == gettid());
    pthread_kill(thread, SIGUSR2);
    take(reports.reader, 1);
    CHECK(receiver == worker);
    FAILS(tgkill(getpid() + 1, worker, 0), ESRCH);
    return done();
}
