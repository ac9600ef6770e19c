#include "cli/cli.h"

#include "campaign/shell.h"
#include "proto/base/file.h"
#include "proto/text_form.h"
#include "sim/sim.h"
#include "triage/replay.h"
#include "triage/shrink.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job {
    struct fl_runner *runner;
    struct fl_shrinker shrinker;
    char *signature;
    json_t *origin, *tried_origin; /* Of the best run, and of the last that gave the finding. */
    const char *output;
    struct fl_error trouble; /* The first failure to write the output. */
    const char *stage;
    unsigned runs;
    bool on_terminal;
};

static int replay(struct job *job, const struct fl_draft *draft, struct fl_replay *result,
                  struct fl_error *err) {
    struct fl_schedule schedule = {0};
    fl_draft_finish(draft, &schedule);
    int status = fl_replay_run(job->runner, &schedule, result, err);
    fl_schedule_free(&schedule);
    job->runs++;
    return status;
}

static void note_origin(json_t **origin, const struct fl_replay *result) {
    json_decref(*origin);
    *origin = json_incref(json_object_get(result->facts, "origin"));
}

static bool fails(void *context, const struct fl_draft *draft, struct fl_shrink_cost *cost) {
    struct job *job = context;
    struct fl_replay result;
    struct fl_error unfit = {0};
    if (job->trouble.message[0] || replay(job, draft, &result, &unfit) != 0)
        return false;
    bool same = strcmp(result.signature, job->signature) == 0;
    note_origin(&job->tried_origin, &result);
    *cost = (struct fl_shrink_cost){result.virtual_ms, result.operations};
    fl_replay_free(&result);
    return same;
}

static void print_best(const struct job *job, const json_t *origin, struct fl_buffer *text) {
    struct fl_schedule schedule = {.signature = fl_strdup(job->signature),
                                   .revision = FL_SIM_REVISION};
    fl_draft_finish(&job->shrinker.best, &schedule);
    for (size_t i = 0; i < json_array_size(origin); i++)
        fl_names_add(&schedule.origin, json_string_value(json_array_get(origin, i)));
    fl_schedule_print(&schedule, text);
    fl_schedule_free(&schedule);
}

/* After every gain, so that an interruption loses none. */
static int save_best(struct job *job) {
    struct fl_buffer text = {0};
    print_best(job, job->origin, &text);
    int status = fl_file_write(job->output, text.data, text.size, &job->trouble);
    fl_buffer_free(&text);
    return status;
}

static void print_size(FILE *stream, const struct fl_shrinker *shrinker) {
    size_t steps = shrinker->best.steps.count;
    fprintf(stream, "%zu step%s, %" PRId64 " request%s, %.3f s", steps, steps == 1 ? "" : "s",
            shrinker->cost.operations, shrinker->cost.operations == 1 ? "" : "s",
            (double)shrinker->cost.virtual_ms / 1000);
}

static void tried(void *context, const char *stage, bool improved) {
    struct job *job = context;
    if (improved) {
        json_decref(job->origin);
        job->origin = json_incref(job->tried_origin);
        save_best(job);
    }
    if (!job->on_terminal && stage == job->stage)
        return;
    job->stage = stage;
    fprintf(stderr, "%srun %u, %s: ", job->on_terminal ? "\r\033[K" : "", job->runs, stage);
    print_size(stderr, &job->shrinker);
    fputs(job->on_terminal ? "" : "\n", stderr);
}

static int find_signature(struct job *job, const char *path, struct fl_error *err) {
    struct fl_replay result;
    if (replay(job, &job->shrinker.best, &result, err) != 0)
        return -1;
    int status = 0;
    if (result.outcome == FL_OUTCOME_FINDING) {
        job->signature = fl_strdup(result.signature);
        note_origin(&job->origin, &result);
        job->shrinker.cost = (struct fl_shrink_cost){result.virtual_ms, result.operations};
    } else {
        fl_error_set(err, "%s gives no finding to keep: %s", path, result.message);
        status = fl_error_hint(err, "give the target and the --set options under which it failed");
    }
    fl_replay_free(&result);
    return status;
}

static void print_outcome(const struct job *job, const struct fl_shrinker *before,
                          const char *target) {
    struct fl_buffer text = {0};
    print_best(job, NULL, &text);
    fl_buffer_printf(&text, "\nTo replay it: faultline run ");
    fl_shell_quote(&text, target);
    fl_buffer_printf(&text, " ");
    fl_shell_quote(&text, job->output);
    printf("From ");
    print_size(stdout, before);
    printf(" to ");
    print_size(stdout, &job->shrinker);
    printf(", in %u runs:\n\n%s\n", job->runs, text.data);
    fl_buffer_free(&text);
}

static int shrink_draft(struct job *job, const struct fl_arguments *arguments,
                        struct fl_error *err) {
    if (find_signature(job, arguments->operands[1], err) != 0)
        return -1;
    const struct fl_shrinker before = job->shrinker;
    if (save_best(job) == 0)
        fl_shrink(&job->shrinker);
    fputs(job->on_terminal ? "\r\033[K" : "", stderr);
    if (job->trouble.message[0]) {
        *err = job->trouble;
        return -1;
    }
    print_outcome(job, &before, arguments->operands[0]);
    return FL_EXIT_PASS;
}

/* The settings go into the result, so that it replays alone. A later one wins, as --set does. */
static int load(const struct fl_arguments *arguments, struct fl_schedule *schedule,
                struct fl_draft *draft, struct fl_error *err) {
    if (fl_schedule_load(arguments->operands[1], schedule, err) != 0)
        return -1;
    FL_EACH (setting, &arguments->settings)
        fl_names_add(&schedule->settings, *setting);
    return fl_draft_from(schedule, draft, err) == 0
               ? 0
               : fl_error_wrap(err, "%s", arguments->operands[1]);
}

static int shrink(const struct fl_arguments *arguments, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    struct job job = {.shrinker = {.fails = fails, .tried = tried, .context = &job},
                      .output = fl_option_text(arguments, "output"),
                      .on_terminal = isatty(STDERR_FILENO)};
    const struct fl_runner_options options = {.target = arguments->operands[0],
                                              .settings = arguments->settings.items,
                                              .setting_count = arguments->settings.count,
                                              .replays = true,
                                              .guide = "random",
                                              .schedule_path = arguments->operands[1]};
    int status = load(arguments, &schedule, &job.shrinker.best, err);
    job.shrinker.fixed_settings = arguments->settings.count;
    if (status == 0 && (job.runner = fl_runner_create(&options, err))) {
        status = shrink_draft(&job, arguments, err);
        fl_runner_destroy(job.runner);
    } else {
        status = -1;
    }
    fl_draft_free(&job.shrinker.best);
    fl_names_free(&job.shrinker.names);
    fl_schedule_free(&schedule);
    free(job.signature);
    json_decref(job.origin);
    json_decref(job.tried_origin);
    return status;
}

const struct fl_command fl_command_shrink = {
    .name = "shrink",
    .summary = "Make a failing schedule as small and plain as its finding allows",
    .details =
        "Removes steps, simplifies faults, shortens the run, rounds times and drops requests,\n"
        "and keeps the signature. FILE is text, and always holds the best schedule so far.\n",
    .simulates = true,
    .syntax = {.operands = {"TARGET", "SCHEDULE"},
               .options = {{.name = "output",
                            .letter = 'o',
                            .value = "FILE",
                            .help = "The file to write",
                            .required = true},
                           FL_OPTION_SET}},
    .run = shrink,
};
