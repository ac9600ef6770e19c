/* Reading the clocks, and sleeping. Most reads never come here: see guest/vdso.c. */
#include "sim/syscalls/table.h"

#include <sys/time.h>

/* Negative ids are CPU-time clocks, with the id of a process or a thread in their upper bits. */
enum { CPU_CLOCK_OF_THREAD = 4, CPU_CLOCK_ID_SHIFT = 3 };

static int64_t read_clock(const struct fl_call *call, int clock_id) {
    enum fl_clock_kind kind;
    if (fl_clock_kind_of(clock_id, &kind))
        return fl_clock_read(&call->machine->clock, kind);
    if (clock_id >= 0 && clock_id != CLOCK_PROCESS_CPUTIME_ID &&
        clock_id != CLOCK_THREAD_CPUTIME_ID)
        return -EINVAL;
    int id = clock_id < 0 ? ~clock_id >> CPU_CLOCK_ID_SHIFT : 0;
    const struct fl_thread *thread = id ? fl_thread_find(call->machine, id) : call->thread;
    if (!thread)
        return -EINVAL;
    bool of_thread =
        clock_id < 0 ? clock_id & CPU_CLOCK_OF_THREAD : clock_id == CLOCK_THREAD_CPUTIME_ID;
    return of_thread ? thread->cpu_ns : thread->process->cpu_ns;
}

static long on_clock_gettime(struct fl_call *call) {
    int64_t now = read_clock(call, (int)call->arg[0]);
    FL_TRY(now);
    struct timespec time = fl_timespec_from_ns(now);
    call->yields = true; /* So many reads in a row are a loop that waits for time to pass. */
    return fl_put(call, call->arg[1], &time, sizeof time);
}

static long on_clock_getres(struct fl_call *call) {
    FL_TRY(read_clock(call, (int)call->arg[0]));
    return fl_put_optional(call, call->arg[1], &(struct timespec){0, 1}, sizeof(struct timespec));
}

static long on_gettimeofday(struct fl_call *call) {
    int64_t now = read_clock(call, CLOCK_REALTIME);
    struct timeval time = {now / FL_SECOND, now % FL_SECOND / FL_US};
    FL_TRY(fl_put_optional(call, call->arg[0], &time, sizeof time));
    return fl_put_optional(call, call->arg[1], &(struct timezone){0}, sizeof(struct timezone));
}

static long on_time(struct fl_call *call) {
    time_t seconds = read_clock(call, CLOCK_REALTIME) / FL_SECOND;
    FL_TRY(fl_put_optional(call, call->arg[0], &seconds, sizeof seconds));
    return seconds;
}

static long sleep_on(struct fl_call *call, enum fl_clock_kind kind, bool absolute,
                     uint64_t request_at, uint64_t left_at) {
    if (!call->resumed) {
        int64_t time = fl_get_time(call, request_at);
        FL_TRY(time);
        if (absolute)
            fl_set_deadline(call, kind, time);
        else
            fl_set_timeout(call, time);
        call->yields = time == 0;
    }
    if (fl_time_left(call) == 0)
        return 0;
    long result = fl_block(call, FL_INTERRUPTIBLE);
    struct timespec left = fl_timespec_from_ns(fl_time_left(call));
    if (result == -EINTR && !absolute)
        FL_TRY(fl_put_optional(call, left_at, &left, sizeof left));
    return result;
}

static long on_nanosleep(struct fl_call *call) {
    return sleep_on(call, FL_MONOTONIC, false, call->arg[0], call->arg[1]);
}

static long on_clock_nanosleep(struct fl_call *call) {
    enum fl_clock_kind kind;
    if (!fl_clock_kind_of((int)call->arg[0], &kind))
        return fl_unmodelled(call->machine, EINVAL, "sleep on clock %d", (int)call->arg[0]);
    return sleep_on(call, kind, call->arg[1] & TIMER_ABSTIME, call->arg[2], call->arg[3]);
}

static const struct fl_syscall calls[] = {
    {SYS_clock_gettime, on_clock_gettime}, {SYS_clock_getres, on_clock_getres},
    {SYS_gettimeofday, on_gettimeofday},   {SYS_time, on_time},
    {SYS_nanosleep, on_nanosleep},         {SYS_clock_nanosleep, on_clock_nanosleep},
};
const struct fl_family fl_family_time = {calls, FL_COUNT(calls)};
