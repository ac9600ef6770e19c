/* state.h: the state of a simulation and its machines, shared by the modules under sim/. */
#pragma once

#include "base/rng.h"
#include "base/table.h"
#include "sim/core/clock.h"
#include "sim/core/processor.h"
#include "sim/cores.h"
#include "sim/coverage.h"
#include "sim/fs/content.h"
#include "sim/fs/filesystem.h"
#include "sim/host/freeze.h"
#include "sim/host/host.h"
#include "sim/ipc/objects.h"
#include "sim/net/network.h"
#include "sim/probes.h"
#include "sim/proc/memory_limit.h"
#include "sim/sim.h"

/* Every program runs as this user and group. */
enum { FL_USER = 1000 };
/* The most bytes that one step of a read or write moves. */
enum { FL_CHUNK_BYTES = 256 << 10 };

struct fl_machine {
    struct fl_sim *sim;
    int index;
    int side; /* The machine whose links it uses: itself, or the one that it is beside. */
    char *name;
    bool on;
    unsigned reboots;
    struct fl_clock clock;
    struct fl_rng random[FL_SIM_PURPOSES];
    struct fl_filesystem fs;
    struct fl_ipc ipc;
    struct fl_memory_use memory;

    FL_VEC(struct fl_process *) processes; /* With those that await their parent's wait. */
    int last_pid;
    int64_t thread_count, output_bytes, calls;
    int64_t busy_calls; /* Since it was last idle. */
    FL_VEC(struct fl_thread *) runnable;
    bool queued; /* Running, or waiting for its turn. */
    struct fl_processor processor;
    FL_VEC(struct fl_cpu_clock *) cpu_clocks;
    FL_VEC(struct fl_thread *) futex_waiters;
    FL_VEC(struct fl_message_queue *) message_queues; /* Those of POSIX that have a name. */
    FL_VEC(struct fl_thread *) spinners;              /* See proc/spin.h. */
    FL_VEC(struct fl_suspension *) suspensions;
    int last_run_tid;

    FL_VEC(struct fl_socket *) sockets;
    uint16_t last_port;
};

struct fl_exposure {
    char *host_path, *guest_path;
};

struct fl_code_watcher {
    void (*loaded)(void *context, const struct fl_sim_code *);
    void *context;
};

struct fl_sim {
    struct fl_sim_options options;
    struct fl_host host;
    struct fl_timer_queue timer_queue;
    struct fl_network network;
    FL_VEC(struct fl_machine *) machines;
    FL_VEC(struct fl_job *) jobs;
    FL_VEC(struct fl_exposure) exposures;
    void *host_files; /* A tree of those that any machine has asked for. */
    FL_VEC(char *) unmodelled;
    FL_VEC(long) absent; /* Numbers of the syscalls that have been reported so. */
    struct fl_frozen frozen;
    fl_sim_process_visitor *on_failure;
    void *failure_context;
    FL_VEC(struct fl_code_watcher) code_watchers;
    struct fl_sim_coverage coverage;
    FL_VEC(struct fl_code_copy *) code_copies; /* See proc/coverage.c. */
    struct fl_table spin_periods; /* For each instruction of a spin so far, that spin's length. */

    FL_VEC(struct fl_machine *) run_queue; /* Machines that wait for a time slice, oldest first. */
    struct fl_machine *running;
    struct fl_thread *thread; /* Of `running`; NULL when another is to be chosen. */
    int64_t calls;
    FL_VEC(void *) garbage; /* Freed between steps, when no handler points into it. */

    bool in_run; /* fl_sim_run has been called and has not returned. */
    bool stop_requested, halted;
    struct fl_error halt_reason;
    char *chunk; /* FL_CHUNK_BYTES of scratch space. */
};

/* Ends the simulation for good. The message follows the machine's name; the first one stands. */
void fl_halt(struct fl_machine *machine, const char *hint, const char *format, ...) FL_PRINTF(3);
/* Tells the observer, once for each name. Returns `-error`. */
long fl_unmodelled(struct fl_machine *machine, int error, const char *format, ...) FL_PRINTF(3);
