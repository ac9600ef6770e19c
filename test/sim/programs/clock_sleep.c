/* Sleeps last at least as long as asked, use no CPU time, and refuse invalid times. */
#include "test/sim/support/program.h"

static void sleeps_on(clockid_t clock) {
    int64_t start = now_ns(clock);
    EQUALS(clock_nanosleep(clock, 0, &(struct timespec){0, 3 * MS}, NULL), 0);
    CHECK(now_ns(clock) - start >= 3 * MS);
    int64_t end = now_ns(clock) + 3 * MS;
    struct timespec deadline = timespec_of(end);
    EQUALS(clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL), 0);
    CHECK(now_ns(clock) >= end);
    EQUALS(clock_nanosleep(clock, TIMER_ABSTIME, &(struct timespec){0, 1}, NULL), 0);
}

static void sleep_longest(void) {
    nanosleep(&(struct timespec){INT64_MAX, 999999999}, NULL);
}

int main(void) {
    sleeps_on(CLOCK_MONOTONIC);
    sleeps_on(CLOCK_REALTIME);
    sleeps_on(CLOCK_BOOTTIME);
    EQUALS(syscall(SYS_nanosleep, &(struct timespec){0, 0}, NULL), 0);
    FAILS(nanosleep(&(struct timespec){0, 1000 * MS}, NULL), EINVAL);
    FAILS(nanosleep(&(struct timespec){-1, 0}, NULL), EINVAL);

    pid_t child = start_child(sleep_longest);
    int64_t used = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    pause_ms(100);
    CHECK(now_ns(CLOCK_PROCESS_CPUTIME_ID) - used < 90 * MS);
    kill(child, SIGKILL);
    EQUALS(outcome(child), -SIGKILL);
    return done();
}
