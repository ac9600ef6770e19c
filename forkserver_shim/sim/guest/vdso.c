/* The vDSO that programs get instead of the kernel's. It runs in them, without a C library. */
#include "sim/guest/layout.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

long __vdso_clock_gettime(clockid_t clock, struct timespec *time);
long __vdso_gettimeofday(struct timeval *time, struct timezone *zone);
long __vdso_time(time_t *seconds);

enum { NS_PER_SECOND = 1000000000 };

static long trap(long number, long first, long second) {
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(first), "S"(second)
                     : "rcx", "r11", "memory");
    return result;
}

static long read_clock(clockid_t clock, struct timespec *time) {
    volatile struct fl_clock_slot *slot = (struct fl_clock_slot *)FL_STUB_CLOCK;
    int calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
    int monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE ||
                    clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME;
    if ((!calendar && !monotonic) || slot->reads_left <= 0)
        return trap(SYS_clock_gettime, clock, (long)time);
    slot->reads_left--;
    slot->monotonic_ns += FL_CLOCK_READ_NS;
    int64_t now = slot->monotonic_ns + (calendar ? slot->calendar_offset_ns : 0);
    time->tv_sec = now / NS_PER_SECOND;
    time->tv_nsec = now % NS_PER_SECOND;
    return 0;
}

long __vdso_clock_gettime(clockid_t clock, struct timespec *time) {
    return read_clock(clock, time);
}

long __vdso_gettimeofday(struct timeval *time, struct timezone *zone) {
    struct timespec now = {0, 0};
    read_clock(CLOCK_REALTIME, &now);
    if (time)
        *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *zone = (struct timezone){0, 0};
    return 0;
}

long __vdso_time(time_t *seconds) {
    struct timespec now = {0, 0};
    read_clock(CLOCK_REALTIME, &now);
    if (seconds)
        *seconds = now.tv_sec;
    return now.tv_sec;
}
