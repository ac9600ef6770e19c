/* fork.c: gives each run a process, forked from the latest checkpoint that fits its schedule. */
#include "run/runner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* A schedule, with its settings sorted by kind. */
struct input {
    struct fl_schedule schedule;
    struct fl_run_settings run_settings;
    struct fl_names parameters;
};

/* Fills the empty `input`, and returns whether it is sound. Free it in either case. */
static bool read_input(const struct fl_runner *runner, const struct fl_buffer *bytes,
                       size_t skipped, struct input *input) {
    struct fl_error ignored = {0};
    return bytes->size > skipped &&
           fl_schedule_parse(bytes->data + skipped, bytes->size - skipped, &input->schedule,
                             &ignored) == 0 &&
           fl_runner_read_settings(runner, &input->schedule, &input->run_settings,
                                   &input->parameters, &ignored) == 0;
}

static void free_input(struct input *input) {
    fl_schedule_free(&input->schedule);
    fl_names_free(&input->parameters);
}

static void boot(struct fl_runner *runner, const struct fl_names *parameters) {
    bool plain = parameters->count == 0;
    struct fl_target *own =
        plain ? NULL : fl_runner_load(runner, parameters, &(struct fl_error){0});
    fl_checkpoint_make(&runner->checkpoint, parameters, plain ? runner->target : own, own,
                       runner->block_cache);
}

static void reset_servers(struct fl_runner *runner) {
    const struct fl_session *session = runner->checkpoint.session;
    if (runner->servers)
        fl_servers_reset(runner->servers, runner->budget,
                         session ? fl_budget_price_us(session->record.target) : 0);
}

/* The servers go first, as they collect the copies of their programs. */
static void drop_checkpoints(struct fl_runner *runner) {
    reset_servers(runner);
    fl_checkpoint_free(&runner->checkpoint);
}

bool fl_runner_may_boot_ahead(const struct fl_runner *runner) {
    return !runner->checkpoint.session || runner->budget.bytes == 0 || !runner->servers ||
           !fl_servers_hold_boots(runner->servers);
}

const char *fl_runner_boot_ahead(struct fl_runner *runner, const struct fl_schedule *schedule) {
    struct fl_error ignored = {0};
    struct fl_run_settings run_settings;
    struct fl_names parameters = {0};
    if (fl_runner_may_boot_ahead(runner) &&
        fl_runner_read_settings(runner, schedule, &run_settings, &parameters, &ignored) == 0 &&
        !fl_checkpoint_tried_for(&runner->checkpoint, &parameters)) {
        drop_checkpoints(runner);
        boot(runner, &parameters);
        reset_servers(runner);
    }
    fl_names_free(&parameters);
    return runner->checkpoint.obstacle;
}

/* The target with those parameters, or NULL. Sets `boot` as in fl_prefixes. */
static const struct fl_target *target_with(struct fl_runner *runner,
                                           const struct fl_names *parameters, uint64_t *boot) {
    *boot = 0;
    if (fl_checkpoint_tried_for(&runner->checkpoint, parameters))
        return runner->checkpoint.session->record.target;
    FL_EACH (parameter, parameters)
        *boot = XXH3_64bits_withSeed(*parameter, strlen(*parameter), *boot);
    *boot = FL_MAX(*boot, 1);
    if (parameters->count == 0)
        return runner->target;
    if (runner->planned_boot != *boot) {
        fl_target_free(runner->planned);
        runner->planned = fl_runner_load(runner, parameters, &(struct fl_error){0});
        runner->planned_boot = *boot;
    }
    return runner->planned;
}

/* NULL unless the tree of checkpoints may have a start for it. The caller frees them. */
static struct fl_prefixes *prefixes_of(struct fl_runner *runner, const struct fl_buffer *bytes,
                                       struct fl_input_form form) {
    struct input input = {0};
    const struct fl_target *target = NULL;
    uint64_t boot = 0;
    if (runner->budget.bytes > 0 && runner->checkpoint.session &&
        read_input(runner, bytes, form.skipped, &input))
        target = target_with(runner, &input.parameters, &boot);
    struct fl_prefixes *prefixes = NULL;
    if (target) {
        prefixes = fl_realloc(NULL, sizeof *prefixes);
        fl_prefixes_of(target, &input.schedule, &input.run_settings, prefixes);
        prefixes->boot = boot;
        prefixes->forecast = form.forecast;
        if (runner->options.stops)
            prefixes->end_us = FL_MIN(prefixes->end_us, runner->options.stop_ns / FL_US);
        if (form.is_open)
            fl_prefixes_open_at(prefixes, form.open_us);
    }
    free_input(&input);
    return prefixes;
}

/* The steps up to that time need no check, as a run has had them before. */
static struct fl_sim *freeze(struct fl_runner *runner, const struct fl_buffer *bytes,
                             const struct fl_child_request *request) {
    struct input input = {0};
    bool harmed = false, frozen = read_input(runner, bytes, request->form.skipped, &input);
    if (frozen && request->freeze_us == 0) {
        fl_checkpoint_forget(&runner->checkpoint);
        boot(runner, &input.parameters);
        frozen = runner->checkpoint.session;
    } else if (frozen) {
        frozen = fl_checkpoint_advance(&runner->checkpoint, &input.schedule, &input.run_settings,
                                       request->freeze_us, &harmed);
    }
    if (harmed)
        fl_servers_note_harm(runner->servers);
    free_input(&input);
    if (!frozen)
        return NULL;
    struct fl_session *session = runner->checkpoint.session;
    if (request->freeze_us > 0)
        fl_feedback_read_ahead(&session->feedback, &runner->guides, session->record.timeline,
                               request->freeze_us - 1);
    return session->record.sim;
}

pid_t fl_runner_fork(struct fl_runner *runner, struct fl_buffer *input, struct fl_input_form form,
                     const struct fl_fork_hooks *hooks, struct fl_error *err) {
    if (!runner->servers) {
        if (!(runner->servers = fl_servers_create()))
            return fl_error_set(err, "cannot create shared memory: %s", strerror(errno));
        runner->root = getpid();
        reset_servers(runner);
    }
    struct fl_child_request request = {.form = form,
                                       .forced = runner->forced,
                                       .stop_ns =
                                           runner->options.stops ? runner->options.stop_ns : -1};
    struct fl_prefixes *prefixes = prefixes_of(runner, input, form);
    pid_t child = fl_servers_fork(runner->servers, prefixes, hooks, input, &request);
    if (child < 0)
        fl_error_set(err, "cannot start a run: %s", strerror(errno));
    free(prefixes);
    while (child == 0) {
        runner->forced = request.forced;
        fl_runner_stop_at(runner, request.stop_ns);
        if (request.freeze_us == FL_NO_FREEZE)
            break;
        fl_servers_serve(runner->servers, freeze(runner, input, &request), hooks, input, &request);
    }
    return child;
}

void fl_runner_reply(struct fl_runner *runner, const struct fl_buffer *reply) {
    fl_servers_put_reply(runner->servers, reply);
}

int fl_runner_await(struct fl_runner *runner, pid_t child, struct fl_buffer *reply) {
    int status = fl_servers_await(runner->servers, child);
    if (reply)
        fl_servers_get_reply(runner->servers, reply);
    return status;
}

void fl_runner_start_cold(struct fl_runner *runner) {
    fl_checkpoint_forget(&runner->checkpoint);
}

void fl_runner_after_child(struct fl_runner *runner, bool finished) {
    if (finished && (!runner->servers || fl_servers_tidy(runner->servers)) &&
        fl_checkpoint_sweep(&runner->checkpoint))
        return;
    /* A boot that has failed is not tried again. */
    if (runner->checkpoint.session)
        drop_checkpoints(runner);
    else
        reset_servers(runner);
}
