/* Every way to read a clock, through the vDSO or the kernel, gives one advancing time. */
#include "test/sim/support/program.h"

#include <sys/resource.h>
#include <sys/times.h>

static int64_t from_kernel(clockid_t clock) {
    struct timespec time;
    MUST(syscall(SYS_clock_gettime, clock, &time));
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static bool advances(clockid_t clock) {
    int64_t start = now_ns(clock);
    int64_t last = start;
    for (int i = 0; i < 20 || last == start; i++) {
        int64_t next = i % 5 == 4 ? from_kernel(clock) : now_ns(clock);
        if (next < last)
            return false;
        last = next;
    }
    return true;
}

int main(void) {
    CHECK(advances(CLOCK_REALTIME));
    CHECK(advances(CLOCK_MONOTONIC));
    CHECK(advances(CLOCK_MONOTONIC_RAW));
    CHECK(advances(CLOCK_MONOTONIC_COARSE));
    CHECK(advances(CLOCK_REALTIME_COARSE));
    CHECK(advances(CLOCK_BOOTTIME));
    CHECK(advances(CLOCK_PROCESS_CPUTIME_ID));
    CHECK(advances(CLOCK_THREAD_CPUTIME_ID));
    FAILS(clock_gettime(99, &(struct timespec){0}), EINVAL);

    struct timeval day;
    int64_t before_us = now_ns(CLOCK_REALTIME) / 1000;
    MUST(gettimeofday(&day, NULL));
    int64_t day_us = day.tv_sec * 1000000 + day.tv_usec;
    CHECK(before_us <= day_us && day_us <= now_ns(CLOCK_REALTIME) / 1000);
    CHECK(labs(time(NULL) - day.tv_sec) < 30 && labs(syscall(SYS_time, NULL) - day.tv_sec) < 30);

    struct timespec resolution;
    clockid_t own;
    EQUALS(clock_getres(CLOCK_MONOTONIC, &resolution), 0);
    CHECK(resolution.tv_sec == 0 && resolution.tv_nsec > 0);
    EQUALS(pthread_getcpuclockid(pthread_self(), &own), 0);
    CHECK(advances(own));
    EQUALS(getrusage(RUSAGE_SELF, &(struct rusage){0}), 0);
    CHECK(times(&(struct tms){0}) != -1);
    return done();
}
