#include "cli/cli.h"

#include "afl/shim.h"
#include "base/json.h"
#include "campaign/confirm.h"
#include "cli/run_suite.h"
#include "oracle/signature.h"
#include "proto/quantity.h"
#include "proto/schedule.h"
#include "report/result.h"
#include "sim/sim.h"
#include "triage/file_systems.h"
#include "triage/pool.h"

#include <stdio.h>
#include <stdlib.h>

static bool reproduces(const struct fl_schedule *schedule, const struct fl_run_result *result) {
    return fl_signature_covers(schedule->signature, result->verdict.signature);
}

/* A kept finding that no longer replays should not pass without a word. */
static void append_expectation(const struct fl_schedule *schedule,
                               const struct fl_run_result *result, struct fl_buffer *text) {
    if (!schedule->signature || reproduces(schedule, result))
        return;
    fl_buffer_printf(text, "This schedule was kept for the finding %s", schedule->signature);
    if (schedule->revision != 0 && schedule->revision != FL_SIM_REVISION)
        fl_buffer_printf(text, ", under revision %u of the simulation; this is revision %d",
                         schedule->revision, FL_SIM_REVISION);
    fl_buffer_printf(text, ".\n");
}

/* `systems` may be NULL, here and below. */
static void append_text(const struct fl_schedule *schedule, const struct fl_run_result *result,
                        const struct fl_file_systems *systems, struct fl_buffer *text) {
    fl_report_text(result, text);
    append_expectation(schedule, result, text);
    if (systems) {
        fl_buffer_printf(text, "\nThe finding follows a power loss. ");
        fl_file_systems_text(systems, text);
    }
}

static void append_json(const struct fl_schedule *schedule, const struct fl_run_result *result,
                        const struct fl_file_systems *systems, struct fl_buffer *text) {
    json_t *object = fl_run_result_json(result);
    if (schedule->signature)
        json_object_set_new(object, "reproduced", json_boolean(reproduces(schedule, result)));
    if (systems)
        json_object_set_new(object, "file_systems", fl_file_systems_json(systems));
    fl_json_dump(text, object, 0);
    fl_buffer_printf(text, "\n");
    json_decref(object);
}

static int run_once(struct fl_runner *runner, const struct fl_schedule *schedule,
                    const struct fl_arguments *arguments, struct fl_error *err) {
    static const enum fl_exit statuses[] = {
        [FL_OUTCOME_PASS] = FL_EXIT_PASS,
        [FL_OUTCOME_FINDING] = FL_EXIT_FINDING,
        [FL_OUTCOME_INCONCLUSIVE] = FL_EXIT_INCONCLUSIVE,
    };
    struct fl_run_result result;
    const char *keep = fl_option_text(arguments, "keep");
    if (!keep && fl_option_given(arguments, "until"))
        keep = "stopped-run";
    if (fl_runner_run(runner, schedule, keep, &result, err) != 0)
        return -1;
    struct fl_file_systems systems;
    bool tried = !getenv(FL_CONFIRMING_VARIABLE) &&
                 fl_file_systems_explain(runner, schedule, &result, &systems);
    struct fl_buffer text = {0};
    if (fl_option_given(arguments, "json"))
        append_json(schedule, &result, tried ? &systems : NULL, &text);
    else
        append_text(schedule, &result, tried ? &systems : NULL, &text);
    fputs(text.data, stdout);
    fl_buffer_free(&text);
    int status = (int)statuses[result.verdict.outcome];
    fl_run_result_free(&result);
    return status;
}

static int read_stop(const struct fl_arguments *arguments, struct fl_runner_options *options,
                     struct fl_error *err) {
    const char *text = fl_option_text(arguments, "until");
    int64_t time_us = 0;
    if (text && fl_quantity_parse(FL_QUANTITY_TIME, text, &time_us, err) != 0)
        return fl_error_wrap(err, "--until");
    options->stops = text != NULL;
    options->stop_ns = time_us * FL_US;
    return 0;
}

static int run(const struct fl_arguments *arguments, struct fl_error *err) {
    const char *path = arguments->operands[1];
    struct fl_runner_options options = {
        .target = arguments->operands[0],
        .settings = arguments->settings.items,
        .setting_count = arguments->settings.count,
        .guide = fl_option_text(arguments, "guide"),
        .searches = fl_afl_present(),
    };
    if (options.searches)
        return fl_afl_serve(&options, path, fl_option_given(arguments, "json"), err);
    if (fl_option_given(arguments, "jobs") && !fl_option_given(arguments, "around")) {
        fl_error_set(err, "--jobs says how many neighbours run at once, and there are none");
        return fl_error_hint(err, "add --around N, or leave --jobs out");
    }
    bool is_suite = fl_run_is_suite(arguments);
    options.takes_run_settings = true;
    options.replays = path != NULL;
    options.schedule_path = is_suite ? NULL : path;
    uint64_t jobs = fl_option_given(arguments, "around") ? fl_pool_cpus() : 1;
    if (read_stop(arguments, &options, err) != 0 ||
        fl_option_number(arguments, "jobs", 1, FL_POOL_WORKERS_MAX, &jobs, err) != 0)
        return -1;
    options.sharers = fl_pool_sharers((unsigned)jobs);
    struct fl_runner *runner = fl_runner_create(&options, err);
    if (!runner)
        return -1;
    struct fl_schedule schedule = {0};
    int status = -1;
    if (is_suite)
        status = fl_run_suite(runner, arguments, err);
    else if (!path || fl_schedule_load(path, &schedule, err) == 0)
        status = run_once(runner, &schedule, arguments, err);
    fl_schedule_free(&schedule);
    fl_runner_destroy(runner);
    return status;
}

const struct fl_command fl_command_run = {
    .name = "run",
    .summary = "Run a target once under a schedule of faults, and judge it",
    .details =
        "SCHEDULE is a wire or text file; without one there are no faults. A folder of them is\n"
        "run as a regression suite. Under AFL's tools this command is the forkserver:\n"
        "afl-fuzz ... -- faultline run TARGET @@\n",
    .simulates = true,
    .syntax =
        {
            .operands = {"TARGET", "[SCHEDULE]"},
            .options =
                {
                    {.name = "json", .help = "Print the result as one JSON object"},
                    {.name = "guide",
                     .value = "G",
                     .help = "The guides that give features, joined by commas"},
                    {.name = "keep",
                     .value = "DIR",
                     .help = "Leave logs, disks, events, history, traffic and core files in DIR"},
                    {.name = "until",
                     .value = "TIME",
                     .help = "Stop then, as in 4.5s, and leave core files (in ./stopped-run "
                             "without --keep)"},
                    {.name = "around",
                     .value = "N",
                     .help = "Also try N neighbours of each schedule, with other seeds and times"},
                    {.name = "jobs",
                     .letter = 'j',
                     .value = "N",
                     .help = "Run up to N neighbours at once [one for each CPU]"},
                    {.name = "junit", .value = "FILE", .help = "Write the results as JUnit XML"},
                    FL_OPTION_SET,
                },
        },
    .run = run,
};
