/* POSIX timers signal with a value, count overruns, and can start a thread. */
#include "test/sim/support/program.h"

static struct ends fired;

static void notify(union sigval value) {
    put(fired.writer, value.sival_ptr);
}

int main(void) {
    timer_t timer;
    siginfo_t info;
    struct itimerspec left;
    sigset_t set = set_of(SIGUSR1);
    set_blocked(SIGUSR1, true);
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_int = 42};
    MUST(timer_create(CLOCK_MONOTONIC, &event, &timer));
    MUST(timer_settime(timer, 0, &(struct itimerspec){{0, MS}, {0, MS}}, NULL));
    pause_ms(10);
    EQUALS(sigwaitinfo(&set, &info), SIGUSR1);
    CHECK(info.si_code == SI_TIMER && info.si_value.sival_int == 42);
    CHECK(timer_getoverrun(timer) >= 8);
    MUST(timer_gettime(timer, &left));
    EQUALS(left.it_interval.tv_nsec, MS);
    EQUALS(timer_delete(timer), 0);
    FAILS(timer_gettime(timer, &left), EINVAL);

    fired = open_pipe(0);
    event = (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = "fired"};
    event.sigev_notify_function = notify;
    MUST(timer_create(CLOCK_REALTIME, &event, &timer));
    int64_t end = now_ns(CLOCK_REALTIME) + 3 * MS;
    MUST(timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = timespec_of(end)},
                       NULL));
    SAME_TEXT(take(fired.reader, 9), "fired");
    CHECK(now_ns(CLOCK_REALTIME) >= end);
    return done();
}
