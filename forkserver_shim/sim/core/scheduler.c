/* The scheduler is the simulation's main loop. Each pass fires a timer that is due, or else takes
 * one step of one thread. A step runs the thread up to its next syscall and calls the handler, or
 * calls the handler of a blocked syscall again. If no thread is runnable, virtual time jumps to the
 * next timer, which is why an idle cluster costs nothing.
 *
 * Each machine has its own CPU (processor.h). Those that are due at the present time wait in a
 * first-in, first-out run queue, and virtual time stands still until each has had its turn. To
 * follow the machines call by call would take a switch of host processes each time. So the running
 * one goes on until it is FL_SLICE_NS ahead of the present, as its own clocks show, and then waits
 * on a timer for the present to catch up. While no other is due, the present keeps up with it.
 * Events are reported at the present time, so their order is that of their times.
 *
 * Within a machine, a seeded random stream picks the thread, and may pick again after any syscall.
 * Between two syscalls a thread is preempted only at points that a replay finds again: in a spin
 * (proc/spin.h), or by a fault.
 *
 * The end of a run decides nothing here: it only interrupts the passing of time. */
#include "sim/core/scheduler.h"

#include "sim/deadline.h"
#include "sim/proc/cpu_clock.h"
#include "sim/proc/probes.h"
#include "sim/proc/process.h"
#include "sim/proc/suspension.h"
#include "sim/proc/virtual_cpu.h"
#include "sim/syscalls/table.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOST_ONLY_STREAK_MAX = 20000, /* Beyond this it is a polling loop, and time must pass. */
    CLOCK_READS_PER_STOP = 200,
    PREEMPTION_ODDS = 16,
    TSC_PER_NS = 2,
};

static const char limits_hint[] = "if this is healthy for the system, raise the target's limits";

static void take_turn(void *owner) {
    struct fl_machine *machine = owner;
    if (machine->processor.delayed)
        fl_processor_end_delay(machine);
    FL_PUSH(&machine->sim->run_queue, machine);
}

static void await_turn(struct fl_machine *machine) {
    struct fl_processor *processor = &machine->processor;
    struct fl_timer_queue *timer_queue = &machine->sim->timer_queue;
    int64_t free_at = machine->clock.busy_until + (processor->delayed ? processor->delay_ns : 0);
    assert(processor->turn.slot == 0);
    machine->queued = true;
    if (free_at <= timer_queue->now) {
        take_turn(machine);
        return;
    }
    processor->turn = (struct fl_timer){.fire = take_turn, .owner = machine};
    fl_timer_queue_arm(timer_queue, &processor->turn, free_at);
}

static void cut_delay_short(struct fl_machine *machine) {
    fl_processor_end_delay(machine);
    if (machine == machine->sim->running)
        return;
    machine->processor.preempted = NULL;
    fl_timer_queue_cancel(&machine->sim->timer_queue, &machine->processor.turn);
    await_turn(machine);
}

void fl_thread_wake(struct fl_thread *thread) {
    struct fl_machine *machine = thread->process->machine;
    if (thread->ended)
        return;
    if (machine->processor.delayed)
        cut_delay_short(machine);
    if (thread->runnable)
        return;
    thread->runnable = true;
    FL_PUSH(&machine->runnable, thread);
    if (!machine->queued)
        await_turn(machine);
}

void fl_thread_unschedule(struct fl_thread *thread) {
    struct fl_machine *machine = thread->process->machine;
    if (thread->runnable)
        FL_FORGET(&machine->runnable, thread);
    thread->runnable = false;
    if (machine->processor.delayed == thread)
        cut_delay_short(machine);
    if (machine->processor.preempted == thread)
        machine->processor.preempted = NULL;
    if (machine->sim->thread == thread)
        machine->sim->thread = NULL;
}

void fl_collect_garbage(struct fl_sim *sim) {
    while (sim->garbage.count > 0)
        free(sim->garbage.items[--sim->garbage.count]);
}

static void begin_slice(struct fl_sim *sim) {
    struct fl_machine *machine = sim->run_queue.items[0];
    assert(machine->queued && !sim->thread);
    FL_REMOVE(&sim->run_queue, 0);
    sim->running = machine;
    sim->thread = machine->processor.preempted;
    machine->processor.preempted = NULL;
}

static void end_slice(struct fl_sim *sim) {
    struct fl_machine *machine = sim->running;
    machine->processor.preempted = sim->thread;
    sim->running = NULL;
    sim->thread = NULL;
    if (machine->runnable.count > 0) {
        await_turn(machine);
    } else {
        machine->queued = false;
        machine->busy_calls = 0;
    }
}

static struct fl_thread *choose_thread(struct fl_sim *sim) {
    while (sim->running || sim->run_queue.count > 0) {
        if (!sim->running)
            begin_slice(sim);
        struct fl_machine *machine = sim->running;
        size_t count = machine->runnable.count;
        if (count == 0 || machine->processor.delayed ||
            machine->clock.busy_until >= sim->timer_queue.now + FL_SLICE_NS) {
            end_slice(sim);
            continue;
        }
        if (!sim->thread) {
            size_t pick = count > 1 ? fl_rng_below(&machine->random[FL_SIM_THREADS], count) : 0;
            sim->thread = machine->runnable.items[pick];
        }
        assert(sim->thread->runnable && !sim->thread->ended);
        assert(sim->thread->process->machine == machine);
        if (!sim->thread->process->stopped && !sim->thread->process->job->paused &&
            !sim->thread->suspension)
            return sim->thread;
        fl_thread_unschedule(sim->thread);
    }
    return NULL;
}

/* Passes time for a finished call or a trap, and perhaps hands the CPU to another thread. */
static void charge(struct fl_thread *thread, bool polled, bool yields) {
    struct fl_machine *machine = thread->process->machine;
    fl_processor_charge(thread, polled);
    if (machine->runnable.count > 1 &&
        (yields || fl_rng_one_in(&machine->random[FL_SIM_THREADS], PREEMPTION_ODDS)))
        machine->sim->thread = NULL;
}

static void continue_call(struct fl_thread *thread) {
    struct fl_call *call = &thread->call;
    fl_call_stop_waiting(thread);
    fl_call_release(thread, false);
    assert(thread->in_call && call->thread == thread && call->sim->thread == thread);
    long result = fl_syscall_dispatch(call);
    if (thread->ended)
        return;
    if (result == FL_BLOCKED) {
        call->resumed = true;
        thread->streak = (struct fl_streak){0};
        fl_thread_unschedule(thread);
        return;
    }
    fl_call_stop_waiting(thread);
    fl_call_release(thread, true);
    thread->in_call = false;
    thread->restart = result == FL_RESTART;
    if (result != FL_NO_RESULT)
        thread->cpu.regs.rax = (uint64_t)(thread->restart ? -EINTR : result);
    if (!call->host_only || ++thread->streak.host_only_calls >= HOST_ONLY_STREAK_MAX)
        charge(thread, fl_processor_was_poll(thread, result), call->yields);
}

static void begin_call(struct fl_thread *thread) {
    const struct user_regs_struct *regs = &thread->cpu.regs;
    struct fl_machine *machine = thread->process->machine;
    assert(!thread->in_call && !thread->call.file);
    thread->call = (struct fl_call){
        .sim = machine->sim,
        .machine = machine,
        .process = thread->process,
        .thread = thread,
        .number = (long)regs->orig_rax,
        .arg = {regs->rdi, regs->rsi, regs->rdx, regs->r10, regs->r8, regs->r9},
    };
    assert(thread->watching.count == 0 && thread->held.count == 0 && !thread->futex.queued);
    thread->in_call = true;
    if (!fl_suspensions_take_at_call(thread))
        continue_call(thread);
}

/* Answers rdtsc and rdtscp, which the host was told to trap, from the machine's clock. */
static bool emulate_timestamp(struct fl_thread *thread, const siginfo_t *fault) {
    struct user_regs_struct *regs = &thread->cpu.regs;
    uint8_t code[3];
    if (fault->si_signo != SIGSEGV || fault->si_code != SI_KERNEL ||
        fl_tracee_read(thread->process->space->tracee, regs->rip, code, sizeof code) != 0)
        return false;
    bool with_cpu = memcmp(code, "\x0f\x01\xf9", 3) == 0;
    if (!with_cpu && memcmp(code, "\x0f\x31", 2) != 0)
        return false;
    uint64_t ticks =
        (uint64_t)fl_clock_read(&thread->process->machine->clock, FL_MONOTONIC) * TSC_PER_NS;
    regs->rax = (uint32_t)ticks;
    regs->rdx = ticks >> 32;
    if (with_cpu)
        regs->rcx = 0;
    regs->rip += with_cpu ? 3 : 2;
    return true;
}

/* Returns false if the thread waits at a probe. */
static bool run_to_stop(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    struct fl_machine *machine = thread->process->machine;
    struct fl_clock_slot *slot = machine->sim->host.stub.clock;
    *slot = (struct fl_clock_slot){fl_clock_read(&machine->clock, FL_MONOTONIC),
                                   machine->clock.calendar_offset, CLOCK_READS_PER_STOP};
    bool stopped = fl_probes_run(thread, stop, fault);
    if (thread->ended || (stopped && fl_memory_limit_enforce(thread->process)))
        return false;
    int64_t left = FL_MIN(FL_MAX(slot->reads_left, 0), CLOCK_READS_PER_STOP);
    /* Doubled, so that even the slowest clock has caught up with what the thread saw. */
    fl_processor_spend(thread, (CLOCK_READS_PER_STOP - left) * FL_CLOCK_READ_NS * 2);
    return stopped;
}

/* The last call before a limit may be anyone's, so the blame goes to the one with the most. */
static struct fl_machine *busiest(const struct fl_sim *sim) {
    struct fl_machine *found = sim->machines.items[0];
    FL_EACH (machine, &sim->machines) {
        if ((*machine)->calls > found->calls)
            found = *machine;
    }
    return found;
}

static void count_call(struct fl_machine *machine) {
    struct fl_sim *sim = machine->sim;
    const struct fl_sim_limits *limits = &sim->options.limits;
    machine->busy_calls++;
    machine->calls++;
    sim->calls++;
    if (machine->busy_calls > limits->busy_calls)
        fl_halt(machine, limits_hint,
                "it never goes idle: %" PRId64 " syscalls passed without a pause",
                limits->busy_calls);
    if (sim->calls > limits->calls)
        fl_halt(busiest(sim), limits_hint,
                "it made more than any other of the %" PRId64 " syscalls that a run may have",
                limits->calls);
}

/* CPUID and its kin take no time, like other instructions, until they are in a polling loop. */
static void charge_instruction(struct fl_thread *thread) {
    if (++thread->streak.host_only_calls >= HOST_ONLY_STREAK_MAX)
        charge(thread, false, false);
}

static void step(struct fl_thread *thread) {
    if (thread->in_call) {
        continue_call(thread);
        return;
    }
    struct fl_process *process = thread->process;
    fl_cpu_clocks_check(thread);
    if (!thread->ended)
        fl_signal_deliver(thread);
    if (thread->ended || process->stopped)
        return;
    siginfo_t fault;
    enum fl_stop stop = FL_STOP_LOST;
    if (!run_to_stop(thread, &stop, &fault))
        return;
    switch (stop) {
    case FL_STOP_SYSCALL:
        count_call(process->machine);
        begin_call(thread);
        break;
    case FL_STOP_FAULT:
        count_call(process->machine);
        if (fl_virtual_cpu_emulate(thread, &fault)) {
            charge_instruction(thread);
            break;
        }
        charge(thread, false, false);
        if (!emulate_timestamp(thread, &fault))
            fl_signal_fault(thread, &fault);
        break;
    case FL_STOP_SPIN:
        count_call(process->machine);
        fl_processor_charge(thread, false);
        break;
    case FL_STOP_LOST:
        fl_halt(process->machine, "see whether the host ran out of memory or processes",
                "the host killed %s", process->program);
        break;
    }
}

/* The time that must pass before the next step: up to the next timer if no machine can run, and
 * none while one waits for its turn. */
static int64_t horizon(const struct fl_sim *sim) {
    if (sim->run_queue.count > 0)
        return sim->timer_queue.now;
    return sim->running ? fl_clock_now(&sim->running->clock) : FL_NEVER;
}

static enum fl_sim_status run_until(struct fl_sim *sim, int64_t until) {
    struct fl_timer_queue *timer_queue = &sim->timer_queue;
    while (!sim->halted && !sim->stop_requested) {
        fl_collect_garbage(sim);
        int64_t limit = FL_MIN(horizon(sim), until);
        if (fl_timer_queue_fire(timer_queue, limit))
            continue;
        timer_queue->now = FL_MAX(timer_queue->now, limit);
        if (timer_queue->now >= until)
            return FL_SIM_REACHED;
        struct fl_thread *thread = choose_thread(sim);
        if (thread && fl_deadline_is_due()) {
            fl_halt(thread->process->machine, "allow a run more time", "its time was up");
        } else if (thread) {
            struct fl_machine *machine = thread->process->machine;
            machine->last_run_tid = thread->tid;
            step(thread);
            fl_spin_wake_changed(machine);
        }
    }
    sim->stop_requested = false;
    return sim->halted ? FL_SIM_HALTED : FL_SIM_STOPPED;
}

enum fl_sim_status fl_sim_run(struct fl_sim *sim, int64_t until, struct fl_error *err) {
    assert(!sim->in_run);
    sim->in_run = true;
    fl_host_begin(&sim->host);
    enum fl_sim_status status = run_until(sim, FL_MIN(until, FL_NEVER - 1));
    fl_host_end(&sim->host);
    sim->in_run = false;
    if (status == FL_SIM_HALTED)
        *err = sim->halt_reason;
    return status;
}

void fl_sim_stop(struct fl_sim *sim) {
    sim->stop_requested = true;
}
