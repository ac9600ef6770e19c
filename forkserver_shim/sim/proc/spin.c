#include "sim/proc/spin.h"

#include "sim/core/scheduler.h"
#include "sim/host/mappings.h"
#include "sim/proc/counter.h"
#include "sim/proc/parking.h"
#include "sim/proc/process.h"
#include "sim/proc/slices.h"

#include <inttypes.h>
#include <stdlib.h>

/* Host CPU time before the first look. It then doubles, and so does the length of a look. */
#define FIRST_PATIENCE (2 * FL_MS)
/* A look may take one step for so much CPU time, which keeps it to a few percent of that. */
#define NS_PER_STEP_IN_PROCESS (100 * FL_US)
#define NS_PER_STEP_UNDER_PTRACE (400 * FL_US)
/* Virtual time for which a thread stays parked if nothing changes. */
#define PARKED_MIN FL_MS
#define PARKED_MAX (4 * FL_SECOND)

enum {
    LOOK_STEPS_MIN = 48,
    /* A mark is removed once it has cost about as much as waiting for the host's timer would. */
    MARK_CREDIT = 256,
    STEPS_PER_CREDIT = 8,
    RESUME_FLAG = 0x10000,
};

/* One call of fl_spin_run. */
struct stretch {
    struct fl_thread *thread;
    struct fl_sim *sim;
    enum fl_stop *stop;
    siginfo_t *fault;
    struct fl_cycle cycle;
    int64_t used_ns;
    unsigned marks_passed;
};

static bool has_changed(const struct fl_thread *thread) {
    FL_EACH (word, &thread->spin.watched) {
        if (fl_word_read(thread->process->space, word->address) != word->value)
            return true;
    }
    return false;
}

void fl_spin_wake_changed(struct fl_machine *machine) {
    FL_EACH (thread, &machine->spinners) {
        if (!(*thread)->runnable && has_changed(*thread))
            fl_thread_wake(*thread);
    }
}

static void unpark(struct fl_thread *thread) {
    struct fl_machine *machine = thread->process->machine;
    if (!thread->spin.parked)
        return;
    thread->spin.parked = false;
    /* It would have burnt its share of the CPU meanwhile, which a timer on CPU time must see. */
    fl_processor_add_cpu_time(thread, (machine->sim->timer_queue.now - thread->spin.parked_at) /
                                          (int64_t)machine->spinners.count);
    fl_timer_queue_cancel(&machine->sim->timer_queue, &thread->spin.timer);
    FL_FORGET(&machine->spinners, thread);
}

void fl_spin_abandon(struct fl_thread *thread) {
    unpark(thread);
    free(thread->spin.watched.items);
}

static void watch_reads(struct fl_thread *thread, const struct fl_cycle *cycle) {
    struct fl_spin *spin = &thread->spin;
    struct fl_stack_range stack = fl_parking_stack(cycle);
    struct fl_table seen = {0};
    spin->watched.count = 0;
    spin->reads_memory = false;
    FL_EACH (step, &cycle->steps) {
        for (size_t i = 0; i < step->instruction.access_count && !step->counts; i++) {
            const struct fl_access *access = &step->instruction.accesses[i];
            FL_EACH_WORD(word, access) {
                if (!access->reads || fl_table_get(&seen, word))
                    continue;
                fl_table_put(&seen, word, 1);
                FL_PUSH(&spin->watched,
                        (struct fl_word){word, fl_word_read(thread->process->space, word)});
                spin->reads_memory |= word < stack.start || word >= stack.end;
            }
        }
    }
    fl_table_free(&seen);
}

static void wake_on_time(void *thread) {
    fl_thread_wake(thread);
}

static void park(struct stretch *stretch, bool at_home) {
    struct fl_thread *thread = stretch->thread;
    struct fl_spin *spin = &thread->spin;
    struct fl_timer_queue *timer_queue = &stretch->sim->timer_queue;
    thread->cpu.regs.eflags &= ~(uint64_t)RESUME_FLAG;
    watch_reads(thread, &stretch->cycle);
    if (spin->parkings++ == 0)
        spin->since = timer_queue->now;
    spin->parked = true;
    spin->parked_at = timer_queue->now;
    spin->rip = thread->cpu.regs.rip;
    spin->period = stretch->cycle.steps.count;
    int64_t wait = at_home ? FL_MIN(timer_queue->now - spin->since, PARKED_MAX) : 0;
    spin->timer = (struct fl_timer){.fire = wake_on_time, .owner = thread};
    fl_timer_queue_arm(timer_queue, &spin->timer, timer_queue->now + FL_MAX(wait, PARKED_MIN));
    FL_PUSH(&thread->process->machine->spinners, thread);
    fl_thread_unschedule(thread);
    *stretch->stop = FL_STOP_SPIN;
}

/* Code that a program has made itself, it may also move or change. */
static bool is_fixed_code(const struct fl_space *space, uint64_t address) {
    struct fl_mappings mappings = {0};
    bool fixed = false;
    if (!fl_mappings_read(fl_tracee_pid(space->tracee), &mappings))
        return false;
    FL_EACH (mapping, &mappings) {
        if (address >= mapping->start && address < mapping->end)
            fixed = mapping->inode != 0 && !mapping->writable && !mapping->shared;
    }
    fl_mappings_free(&mappings);
    return fixed;
}

/* Has the same spin noticed sooner: at once in this process, and at the first look in others. */
static void remember(struct stretch *stretch, uint64_t home) {
    struct fl_space *space = stretch->thread->process->space;
    struct fl_table *periods = &stretch->sim->spin_periods;
    FL_EACH (step, &stretch->cycle.steps) {
        if (fl_table_get(periods, step->rip) < stretch->cycle.steps.count)
            fl_table_put(periods, step->rip, stretch->cycle.steps.count);
    }
    if (!fl_breakpoints_find_mark(space, home) && is_fixed_code(space, home))
        fl_breakpoints_mark(space, home);
    struct fl_breakpoint *mark = fl_breakpoints_find_mark(space, home);
    if (mark)
        mark->credit = MARK_CREDIT;
}

static bool advance(struct stretch *stretch, size_t steps) {
    struct fl_thread *thread = stretch->thread;
    for (size_t i = 0; i < steps; i++) {
        const struct fl_breakpoint *mark =
            fl_breakpoints_find_mark(thread->process->space, thread->cpu.regs.rip);
        if (!fl_breakpoints_step(thread, mark, stretch->stop, stretch->fault))
            return false;
    }
    return true;
}

/* Returns true if the thread has a stop: it is parked, or an instruction caused one. `repeatable`
 * says that it is in the same state on every replay, counters and all. */
static bool look(struct stretch *stretch, size_t limit, bool repeatable) {
    struct fl_thread *thread = stretch->thread;
    struct fl_cycle *cycle = &stretch->cycle;
    size_t home = 0;
    enum fl_look seen = fl_cycle_look(thread, limit, cycle, stretch->stop, stretch->fault);
    if (seen != FL_LOOK_CYCLE || !fl_parking_home(cycle, &home))
        return seen == FL_LOOK_STOPPED;
    if (cycle->counter_count > 0 && !repeatable) {
        /* The counters may be in other places at home, so this takes a look from there. */
        if (home > 0 && !advance(stretch, home))
            return true;
        if (home > 0)
            seen = fl_cycle_look(thread, limit, cycle, stretch->stop, stretch->fault);
        if (seen != FL_LOOK_CYCLE || cycle->counter_count == 0)
            return seen == FL_LOOK_STOPPED;
        home = 0;
        fl_counters_round(cycle, thread);
    }
    remember(stretch, cycle->steps.items[home].rip);
    uint64_t parkings = thread->spin.parkings;
    size_t place = parkings % 2 == 0 ? home : fl_parking_elsewhere(cycle, home, parkings / 2);
    if (advance(stretch, place))
        park(stretch, place == home);
    return true;
}

/* The first pass of a loop is often its only one, and the next few may still be settling. */
static bool pass_mark(struct stretch *stretch, struct fl_breakpoint *mark) {
    struct fl_space *space = stretch->thread->process->space;
    unsigned passed = ++stretch->marks_passed;
    stretch->thread->cpu.regs.rip = mark->address;
    if (--mark->credit <= 0) {
        fl_breakpoints_remove(space, mark);
        return false;
    }
    if (passed == 1 || (passed & (passed - 1)) != 0)
        return !advance(stretch, 1);
    size_t period = fl_table_get(&stretch->sim->spin_periods, mark->address);
    mark->credit -= (int)FL_MIN(period / STEPS_PER_CREDIT, (size_t)MARK_CREDIT / 4);
    return look(stretch, period + LOOK_STEPS_MIN, false);
}

static size_t steps_to_afford(const struct stretch *stretch) {
    const struct fl_sim *sim = stretch->sim;
    if (stretch->used_ns >= sim->options.limits.spin_ms * FL_MS)
        return FL_CYCLE_STEPS_MAX;
    int64_t each = sim->host.in_process ? NS_PER_STEP_IN_PROCESS : NS_PER_STEP_UNDER_PTRACE;
    return LOOK_STEPS_MIN + (size_t)(sim->host.patience_ns / each) +
           fl_table_get(&sim->spin_periods, stretch->thread->cpu.regs.rip);
}

static bool run(struct stretch *stretch) {
    struct fl_thread *thread = stretch->thread;
    struct fl_process *process = thread->process;
    struct fl_host *host = &stretch->sim->host;
    int64_t limit_ms = stretch->sim->options.limits.spin_ms;
    while (stretch->used_ns < limit_ms * FL_MS) {
        host->patience_ns =
            FL_MIN(FL_MAX(stretch->used_ns, FIRST_PATIENCE), limit_ms * FL_MS - stretch->used_ns);
        if (!fl_slices_run(thread, stretch->stop, stretch->fault))
            return false;
        if (*stretch->stop == FL_STOP_SPIN) {
            stretch->used_ns += host->patience_ns;
            if (look(stretch, steps_to_afford(stretch), false))
                return true;
            continue;
        }
        bool at_breakpoint = fl_breakpoints_is_int3(*stretch->stop, stretch->fault);
        struct fl_breakpoint *mark =
            at_breakpoint ? fl_breakpoints_find_mark(process->space, thread->cpu.regs.rip - 1)
                          : NULL;
        if (!mark || pass_mark(stretch, mark))
            return true;
    }
    thread->spin.runaway = true;
    fl_halt(process->machine, "if this is healthy for the system, raise the target's limits",
            "a thread of %s spun for %" PRId64 " ms of CPU time without a syscall",
            process->program, limit_ms);
    return false;
}

bool fl_spin_run(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    struct fl_spin *spin = &thread->spin;
    struct stretch stretch = {
        .thread = thread, .sim = thread->process->machine->sim, .stop = stop, .fault = fault};
    bool still_spins = spin->parked && thread->cpu.regs.rip == spin->rip && !has_changed(thread);
    unpark(thread);
    bool stopped = (still_spins && look(&stretch, spin->period, true)) || run(&stretch);
    if (!spin->parked)
        spin->parkings = 0;
    fl_cycle_free(&stretch.cycle);
    return stopped;
}
