#include "afl/shim.h"

#include "afl/bitmap.h"
#include "afl/forkserver.h"
#include "afl/input.h"
#include "base/child.h"
#include "base/cpu_claim.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How a child that reached a verdict ends. No sanitizer or library uses these. */
enum { CHILD_HARMLESS = 100, CHILD_CRASH = 101 };

struct shim {
    const struct fl_runner_options *options;
    const char *input_path;
    int tool_errors; /* The standard error of the AFL tool, or -1. */
    bool serving;    /* As a forkserver, rather than for one run. */
    bool checked;    /* A child has made the run without faults, and gone on to a verdict. */
    struct fl_input_context context;
    struct fl_cpu_claim cpu;
    struct fl_error broken; /* Why nothing can run. A child reports it, as AFL waits for those. */
    struct fl_buffer input;
    char lost[200]; /* Why the last child gave no verdict, or empty. */
};

bool fl_afl_present(void) {
    return getenv(FL_BITMAP_VARIABLE) != NULL;
}

static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
}

/* Early, because a process that has simulated is in a namespace from which it may not. */
static int open_errors_of(pid_t tool) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/2", tool);
    return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

/* AFL sends our output to /dev/null, and has no words of its own for what is wrong. */
static int give_up(const struct shim *shim, const struct fl_error *err) {
    if (shim->context.cells)
        fl_bitmap_show_broken(shim->context.cells);
    if (shim->context.ledger)
        fl_ledger_error(shim->context.ledger, err);
    if (shim->tool_errors >= 0)
        dup2(shim->tool_errors, STDERR_FILENO);
    return -1;
}

static int begin_campaign(struct shim *shim, const char *worker_folder) {
    const struct fl_target *target = fl_runner_target(shim->context.runner);
    /* afl-fuzz discards its earlier results unless it resumes, and then it keeps fuzzer_stats. */
    char *statistics = fl_format("%s/fuzzer_stats", worker_folder);
    bool resuming = getenv("AFL_AUTORESUME") || access(statistics, F_OK) == 0;
    free(statistics);
    shim->context.cache = fl_result_cache_open(fl_ledger_tally(shim->context.ledger)->folder,
                                               fl_input_scope(target, shim->options), resuming);
    if (fl_ledger_begin(shim->context.ledger, target, shim->options, resuming, &shim->broken) != 0)
        return -1;
    if (fl_explorer_open(&shim->context.explorer, worker_folder, target, shim->context.ledger,
                         &shim->broken) != 0)
        return -1;
    shim->context.search =
        fl_search_open(worker_folder, shim->context.runner, resuming, &shim->broken);
    return shim->context.search ? 0 : -1;
}

/* Waits for the first request, because the tools also start us only to learn the map's size. */
static int open_target(struct shim *shim) {
    const char *worker_folder = getenv(FL_WORKER_VARIABLE);
    if (worker_folder && !(shim->context.ledger = fl_ledger_open(worker_folder, &shim->broken)))
        return -1;
    shim->context.runner = fl_runner_create(shim->options, &shim->broken);
    if (!shim->context.runner)
        return -1;
    return worker_folder ? begin_campaign(shim, worker_folder) : 0;
}

/* The next input is likely to have the settings of the last, which has shown that they boot. */
static void boot_ahead(struct shim *shim) {
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    if (shim->input.size > 0 && !shim->lost[0] &&
        fl_schedule_parse(shim->input.data, shim->input.size, &schedule, &ignored) == 0)
        fl_runner_boot_ahead(shim->context.runner, &schedule);
    fl_schedule_free(&schedule);
}

/* Reads what the runs so far have written. */
static void refresh(void *context) {
    struct shim *shim = context;
    if (shim->context.ledger)
        fl_ledger_refresh(shim->context.ledger, &shim->broken);
    if (shim->context.search)
        fl_search_refresh(shim->context.search);
}

static void leave(void *context) {
    struct shim *shim = context;
    fl_forkserver_leave();
    fl_cpu_release(&shim->cpu);
}

static void prepare(struct shim *shim) {
    if (shim->broken.message[0] || (!shim->context.runner && open_target(shim) != 0))
        return;
    /* All that is left of a lost live run is the schedule that it began with. */
    struct fl_live_header live;
    if (fl_live_detect(shim->input.data, shim->input.size, &live))
        fl_buffer_drop(&shim->input, sizeof live);
    /* Recorded only now, because the child that AFL kills as it ends is no lost run. */
    if (shim->context.ledger && shim->lost[0])
        fl_ledger_lost(shim->context.ledger, &shim->input, shim->lost, &shim->broken);
    refresh(shim);
    boot_ahead(shim);
    fl_buffer_free(&shim->input);
    if (access(shim->input_path, R_OK) != 0) {
        fl_error_set(&shim->broken, "cannot read '%s': %s", shim->input_path, strerror(errno));
        fl_error_hint(&shim->broken, "write @@ in place of the schedule");
    }
    struct fl_error oversized = {0};
    if (fl_file_read(shim->input_path, FL_SCHEDULE_BYTES_MAX, &shim->input, &oversized) != 0)
        fl_buffer_append(&shim->input, "", 0);
}

/* Returns only if the target is broken. */
static int be_child(struct shim *shim, struct fl_error *err) {
    *err = shim->broken;
    if (!err->message[0] && shim->context.ledger && !shim->checked &&
        fl_input_check_target(shim->context.runner, err) != 0)
        return give_up(shim, err);
    enum fl_input_effect effect =
        err->message[0] ? FL_INPUT_BROKEN : fl_input_judge(&shim->context, &shim->input, err);
    if (effect != FL_INPUT_BROKEN)
        _exit(effect == FL_INPUT_CRASH ? CHILD_CRASH : CHILD_HARMLESS);
    return give_up(shim, err);
}

/* True for a finding. The child's own death is never one: that is a timeout, or our fault. */
static bool await_child(struct shim *shim, pid_t child) {
    int status = 0;
    if (shim->broken.message[0])
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    else
        status = fl_runner_await(shim->context.runner, child, NULL);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    shim->lost[0] = '\0';
    shim->checked |= code == CHILD_CRASH || code == CHILD_HARMLESS;
    if (shim->context.runner)
        fl_runner_after_child(shim->context.runner, code == CHILD_CRASH || code == CHILD_HARMLESS);
    if (code == CHILD_CRASH || code == CHILD_HARMLESS || fl_bitmap_is_broken(shim->context.cells))
        return code == CHILD_CRASH;
    fl_bitmap_show_features(shim->context.cells, NULL, 0);
    if (code >= 0)
        snprintf(shim->lost, sizeof shim->lost, "faultline itself ended with status %d", code);
    else if (WTERMSIG(status) == SIGKILL)
        snprintf(shim->lost, sizeof shim->lost, "the run was killed, as at afl-fuzz's timeout");
    else
        snprintf(shim->lost, sizeof shim->lost, "faultline itself died: %s",
                 strsignal(WTERMSIG(status)));
    return false;
}

static struct fl_input_form form_of(const struct shim *shim) {
    const struct fl_buffer *input = &shim->input;
    struct fl_live_header live;
    if (!fl_live_detect(input->data, input->size, &live))
        return (struct fl_input_form){.forecast = fl_search_forecast(shim->context.search, input)};
    return (struct fl_input_form){.skipped = sizeof live,
                                  .is_open = true,
                                  .open_us = (int64_t)FL_MIN(live.from_us, (uint64_t)UINT32_MAX)};
}

static pid_t fork_child(struct shim *shim, struct fl_error *err) {
    if (!shim->broken.message[0])
        return fl_runner_fork(shim->context.runner, &shim->input, form_of(shim),
                              &(struct fl_fork_hooks){shim, leave, refresh}, err);
    pid_t child = fl_child_fork();
    if (child == 0)
        leave(shim);
    return child >= 0 ? child : fl_error_set(err, "cannot start a run: %s", strerror(errno));
}

static int serve_one(struct shim *shim, struct fl_error *err) {
    fl_cpu_settle(&shim->cpu);
    prepare(shim);
    pid_t child = fork_child(shim, err);
    if (child == 0)
        return be_child(shim, err);
    if (child < 0)
        return give_up(shim, err);
    if (shim->serving) {
        fl_forkserver_answer(child);
        fl_forkserver_answer(await_child(shim, child) ? W_EXITCODE(0, SIGABRT) : 0);
    } else if (await_child(shim, child)) {
        prctl(PR_SET_DUMPABLE, 0);
        abort();
    }
    return 0;
}

int fl_afl_serve(const struct fl_runner_options *options, const char *schedule_path, bool json,
                 struct fl_error *err) {
    pid_t tool = getppid();
    struct shim shim = {.options = options,
                        .input_path = schedule_path ? schedule_path : "/dev/stdin",
                        .tool_errors = open_errors_of(tool),
                        .context.prints_results = json};
    die_with(tool);
    shim.serving = fl_forkserver_greet();
    int status = 0;
    /* The map is attached after a request too: afl-fuzz may first have to make a larger one. */
    for (bool wanted = !shim.serving || fl_forkserver_await(); wanted;
         wanted = status == 0 && shim.serving && fl_forkserver_await()) {
        if (!shim.context.cells)
            shim.context.cells = fl_bitmap_attach(err);
        status = shim.context.cells ? serve_one(&shim, err) : give_up(&shim, err);
    }
    fl_buffer_free(&shim.input);
    fl_cpu_release(&shim.cpu);
    fl_explorer_close(shim.context.explorer);
    fl_search_close(shim.context.search);
    fl_result_cache_close(shim.context.cache);
    fl_ledger_close(shim.context.ledger);
    if (shim.context.runner)
        fl_runner_destroy(shim.context.runner);
    return status;
}
