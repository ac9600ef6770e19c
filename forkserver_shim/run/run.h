/* run.h: one run from start to verdict.
 *
 * A run boots the cluster with a fixed seed until it is ready, which is time 0. It then plays the
 * schedule beside the workload, heals and restarts everything, waits until the cluster serves,
 * reads the final state, and judges. It ends early at its first certain finding. */
#pragma once

#include "base/buffer.h"
#include "proto/exchange/shared_state.h"
#include "run/result.h"
#include "run/source.h"
#include "sim/file_system.h"

#include <sys/types.h>

/* The MiB that all checkpoints but the first may take; by default a quarter of the machine's
 * memory. */
#define FL_CHECKPOINT_MEMORY_VARIABLE "FAULTLINE_CHECKPOINT_MIB"
#define FL_WORKERS_VARIABLE "FAULTLINE_WORKERS"

struct fl_schedule;
struct fl_target;
struct fl_timeline;

/* The strings must outlive the runner. */
struct fl_runner_options {
    const char *target;          /* A target.yaml, its folder, or the name of a shipped target. */
    const char *const *settings; /* KEY=VALUE. They win over those of a schedule. */
    size_t setting_count;
    bool takes_run_settings; /* Those of workload/run_settings.h, beside the parameters. */
    /* The schedules may bring settings without which the target does not load. Its error then
     * waits for a run, and fl_runner_target gives NULL. */
    bool replays;
    const char *guide;         /* Guides joined by commas; NULL means the default. */
    const char *schedule_path; /* Named in errors about a schedule's steps. May be NULL. */
    bool stops;                /* At `stop_ns` from time 0. A kept run then leaves core files. */
    int64_t stop_ns;
    const char
        *on_empty_disks; /* A variant for cold runs to boot in, without any `data`; or NULL. */
    /* How many runners divide the memory for checkpoints, this one included. 0 means as many as
     * FL_WORKERS_VARIABLE says, or else as the machine has CPUs. */
    unsigned sharers;
    bool shows_model; /* Follows the target's model, if it has one, and keeps its states as text. */
    /* Blocks cost time, so the default guide records them only in a search. */
    bool searches;
    /* Unless NULL, sees the events of each run at its end, also if the cluster did not boot. */
    void (*inspect)(void *context, const struct fl_timeline *timeline);
    void *context;
};

/* Runs schedules on one target, one at a time. A process may fork with it between runs. */
struct fl_runner;

/* Reads the target and checks the guide. Returns NULL on error. */
struct fl_runner *fl_runner_create(const struct fl_runner_options *options, struct fl_error *err);
void fl_runner_destroy(struct fl_runner *runner);
/* The target with the runner's settings, and without those of any schedule. */
const struct fl_target *fl_runner_target(const struct fl_runner *runner);
const struct fl_guides *fl_runner_guides(const struct fl_runner *runner);
/* Later runs have this model, whatever the target and the settings say. NULL ends that. */
void fl_runner_force_file_system(struct fl_runner *runner, const enum fl_file_system *model);
/* The results of later runs have the moments that the filter wants, instead of none. */
void fl_runner_want_moments(struct fl_runner *runner, struct fl_moment_filter filter);
/* Later runs stop then, as with the option `stops`. A negative time ends that. */
void fl_runner_stop_at(struct fl_runner *runner, int64_t stop_ns);

/* `schedule` may be NULL, for no faults. Unless `keep` is NULL, the logs, disks, events and history
 * go into that folder. Returns -1 if there is no verdict, because the schedule's settings do not
 * fit the target, the cluster did not boot, or `keep` cannot be written. Otherwise the caller frees
 * `result`. */
int fl_runner_run(struct fl_runner *runner, const struct fl_schedule *schedule, const char *keep,
                  struct fl_run_result *result, struct fl_error *err);
/* The same for steps from any source. */
int fl_runner_play(struct fl_runner *runner, const struct fl_step_source *source, const char *keep,
                   struct fl_run_result *result, struct fl_error *err);

/* Boots the cluster now, so that the first run of each child that this process forks starts from
 * there, if its schedule has the same settings. The result is the same as that of a cold run. This
 * process must then make no run itself, and a child that has made one must not fork.
 * Returns NULL, or why runs stay cold. Asking again for the same settings costs nothing. Nor does
 * it for others once fl_runner_fork is in use, which keeps further boots if they fit the budget. */
const char *fl_runner_boot_ahead(struct fl_runner *runner, const struct fl_schedule *schedule);
/* False while that would do nothing, whatever the schedule. */
bool fl_runner_may_boot_ahead(const struct fl_runner *runner);

/* A process that keeps a checkpoint is a copy of the caller as it once was. Each may be NULL. */
struct fl_fork_hooks {
    void *context;
    void (*leave)(void *context);   /* In each child of the caller itself. */
    void (*refresh)(void *context); /* In such a copy, before it forks: catches up. */
};

/* All zeroes for an input that is a schedule and no more. */
struct fl_input_form {
    size_t skipped; /* Bytes of the caller's own, before the schedule. */
    bool is_open;   /* A source chooses further steps, from that time on. */
    int64_t open_us;
    struct fl_forecast forecast; /* If the caller has one. */
};

/* As fork, for a child that dies with the caller and whose first run is of the schedule in
 * `input`, which may be any bytes. That run starts from the latest checkpoint that fits, which
 * is first taken if that seems to pay. The child may therefore return from an earlier call, with
 * the memory of that time: only `input`, the forced file system and the time to stop are up to
 * date. All calls with one runner must come from one place in the code. */
pid_t fl_runner_fork(struct fl_runner *runner, struct fl_buffer *input, struct fl_input_form form,
                     const struct fl_fork_hooks *hooks, struct fl_error *err);
/* In the child, just before it ends. */
void fl_runner_reply(struct fl_runner *runner, const struct fl_buffer *reply);
/* Returns the child's status as waitpid gives it, and appends any reply unless `reply` is NULL. */
int fl_runner_await(struct fl_runner *runner, pid_t child, struct fl_buffer *reply);

/* In a child, before its run: makes that run boot for itself. */
void fl_runner_start_cold(struct fl_runner *runner);
/* Call when a child has ended. One that was killed has not `finished`, and ends all checkpoints. */
void fl_runner_after_child(struct fl_runner *runner, bool finished);
