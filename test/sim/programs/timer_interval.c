/* alarm and setitimer share one timer, which repeats and reports the time left. */
#include "test/sim/support/program.h"

int main(void) {
    struct itimerval timer;
    EQUALS(alarm(1000), 0);
    MUST(getitimer(ITIMER_REAL, &timer));
    CHECK(timer.it_value.tv_sec > 900 && timer.it_value.tv_sec <= 1000);
    CHECK(alarm(0) > 900);
    MUST(getitimer(ITIMER_REAL, &timer));
    CHECK(!timerisset(&timer.it_value));
    FAILS(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000000}}, NULL), EINVAL);

    handle(SIGALRM, count_signal, 0);
    int64_t start = now_ns(CLOCK_MONOTONIC);
    tick_every_ms(3);
    while (caught[SIGALRM] < 4)
        pause();
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){0}, &timer));
    CHECK(now_ns(CLOCK_MONOTONIC) - start >= 12 * MS);
    EQUALS(timer.it_interval.tv_usec, 3000);
    int ticks = caught[SIGALRM];
    pause_ms(10);
    CHECK(caught[SIGALRM] == ticks);
    return done();
}
