/* runner.h: what a runner is made of. run.c makes runs with it, and fork.c their processes. */
#pragma once

#include "run/budget.h"
#include "run/checkpoint.h"
#include "run/servers.h"

struct fl_runner {
    struct fl_runner_options options;
    struct fl_guides guides;
    struct fl_names parameters, given_run_settings; /* The options' settings, by kind. */
    struct fl_target *target;
    struct fl_error unloaded;           /* Why there is no `target`. */
    struct fl_block_cache *block_cache; /* NULL unless runs record their blocks. */
    struct fl_checkpoint checkpoint;
    struct fl_budget budget;
    struct fl_servers *servers; /* NULL before the first fl_runner_fork. */
    struct fl_target *planned;  /* With the last parameters that were not the checkpoint's. */
    uint64_t planned_boot;      /* Their hash. */
    pid_t root;                 /* The process that called that. */
    struct fl_run_settings run_settings; /* Of the schedule that runs. */
    const struct fl_file_system_model *forced;
    struct fl_moment_filter moment_filter;
};

/* Appends the schedule's parameters to `rest`. */
int fl_runner_read_settings(const struct fl_runner *runner, const struct fl_schedule *schedule,
                            struct fl_run_settings *run_settings, struct fl_names *rest,
                            struct fl_error *err);
/* The target with those parameters of a schedule, for the caller to free; or NULL. */
struct fl_target *fl_runner_load(const struct fl_runner *runner, const struct fl_names *wanted,
                                 struct fl_error *err);
