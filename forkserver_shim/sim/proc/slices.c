#include "sim/proc/slices.h"

#include "sim/host/paging.h"
#include "sim/proc/process.h"

#define SLICE (32 * FL_MS)
enum { FAST_GROWTH_BYTES = 1 << 20 }; /* In one slice. */

bool fl_slices_run(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    struct fl_process *process = thread->process;
    struct fl_host *host = &process->machine->sim->host;
    const int64_t patience = host->patience_ns;
    uint64_t peak = 0;
    for (int64_t left = patience; left > 0 && !thread->ended;) {
        int64_t slice = host->patience_ns = FL_MIN(left, SLICE);
        *stop = fl_coverage_run(thread, fault);
        if (fl_memory_limit_enforce_between_stops(process) || *stop != FL_STOP_SPIN)
            break;
        uint64_t size = slice < SLICE ? 0 : fl_paging_taken(fl_tracee_pid(process->space->tracee));
        if (peak == 0 || size < peak + FAST_GROWTH_BYTES)
            left -= slice;
        peak = FL_MAX(peak, size);
    }
    host->patience_ns = patience;
    return !thread->ended;
}
