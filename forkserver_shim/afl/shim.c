#include "afl/shim.h"

#include "afl/bitmap.h"
#include "afl/forkserver.h"
#include "afl/input.h"
#include "afl/tool.h"
#include "base/child.h"
#include "base/cpu_claim.h"
#include "base/file.h"
#include "sim/deadline.h"
#include "target/home.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How a child that has left the checkpoints in order ends. No sanitizer or library uses these. */
enum { CHILD_HARMLESS = 100, CHILD_CRASH = 101, CHILD_LATE = 102 };
enum {
    LIMIT_MS = 120000,   /* Without -t. It is above what the simulation's own limits allow a run. */
    GRACE_MS = 1000,     /* For a run to halt by itself at the user's limit, before it is killed. */
    TOOL_LAG_US = 10000, /* The tool may start its timer later than the run starts its own. */
};

static const char no_mutator[] =
    "afl-fuzz was started without faultline's mutator. Its own mutations make almost no\n"
    "schedules, so they test next to nothing. Start it again with\n"
    "AFL_CUSTOM_MUTATOR_LIBRARY=";

struct shim {
    const struct fl_runner_options *options;
    const char *input_path;
    struct fl_afl_tool tool;
    int tool_errors; /* The standard error of the AFL tool, or -1. */
    bool serving;    /* As a forkserver, rather than for one run. */
    bool checked;    /* A child has made the run without faults, and gone on to a verdict. */
    uint8_t *map;
    struct fl_cells cells;
    enum fl_input_task *task; /* Shared, because a child may be forked from an old copy of us. */
    char *advice;             /* NULL unless afl-fuzz has no mutator. */
    uint64_t requests, next_advice;
    struct fl_input_context context;
    struct fl_cpu_claim cpu;
    struct fl_error broken; /* Why nothing can run. A child reports it, as AFL waits for those. */
    struct fl_buffer input, last_run; /* The second is the last input that a child was given. */
    char lost[200];                   /* Why the last child gave no verdict, or empty. */
};

bool fl_afl_present(void) {
    return getenv(FL_BITMAP_VARIABLE) != NULL;
}

static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
}

/* AFL sends our output to /dev/null, and has no words of its own for what is wrong. */
static int give_up(const struct shim *shim, const struct fl_error *err) {
    if (shim->map)
        fl_bitmap_show_broken(shim->map);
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
    if (worker_folder && !getenv("AFL_CUSTOM_MUTATOR_LIBRARY") && !getenv("AFL_PYTHON_MODULE")) {
        char *mutator = fl_home_path("libfaultline-mutator.so");
        shim->context.advice = shim->advice = fl_format("%s%s", no_mutator, mutator);
        free(mutator);
    }
    shim->context.runner = fl_runner_create(shim->options, &shim->broken);
    if (!shim->context.runner)
        return -1;
    return worker_folder ? begin_campaign(shim, worker_folder) : 0;
}

/* Again and again, as afl-fuzz clears the screen when it starts to fuzz. */
static void advise(struct shim *shim) {
    if (!shim->advice || ++shim->requests < shim->next_advice)
        return;
    shim->next_advice = 10 * shim->requests;
    dprintf(shim->tool_errors, "\nfaultline: warning: %s\n\n", shim->advice);
}

/* The next input is likely to have the settings of the last, which has shown that they boot. */
static void boot_ahead(struct shim *shim) {
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    if (shim->last_run.size > 0 && fl_runner_may_boot_ahead(shim->context.runner) &&
        fl_schedule_parse(shim->last_run.data, shim->last_run.size, &schedule, &ignored) == 0)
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
    /* Recorded only now, because the child that AFL kills as it ends is no lost run. */
    if (shim->lost[0]) {
        refresh(shim);
        if (shim->context.ledger)
            fl_ledger_lost(shim->context.ledger, &shim->last_run, shim->lost, &shim->broken);
        fl_buffer_free(&shim->last_run);
        shim->lost[0] = '\0';
    }
    advise(shim);
    fl_buffer_free(&shim->input);
    struct fl_error unread = {0}; /* An input that is too large counts as an empty one. */
    if (fl_file_read(shim->input_path, FL_SCHEDULE_BYTES_MAX, &shim->input, &unread) == 0)
        return;
    fl_buffer_append(&shim->input, "", 0);
    if (access(shim->input_path, R_OK) != 0) {
        fl_error_set(&shim->broken, "cannot read '%s': %s", shim->input_path, strerror(errno));
        fl_error_hint(&shim->broken, "write @@ in place of the schedule");
    }
}

/* Returns only if the target is broken. */
static int be_child(struct shim *shim, struct fl_error *err) {
    *err = shim->broken;
    if (err->message[0])
        return give_up(shim, err);
    if (shim->tool.limit_ms > 0)
        fl_deadline_set(shim->tool.limit_ms * FL_MS);
    enum fl_input_effect effect = FL_INPUT_BROKEN;
    if (!shim->context.ledger || shim->checked ||
        fl_input_check_target(shim->context.runner, err) == 0)
        effect = fl_input_judge(&shim->context, &shim->input, *shim->task, err);
    if (effect == FL_INPUT_LATE || (effect == FL_INPUT_BROKEN && fl_deadline_has_halted()))
        _exit(CHILD_LATE);
    if (effect == FL_INPUT_BROKEN)
        return give_up(shim, err);
    fl_runner_reply(shim->context.runner,
                    &(struct fl_buffer){.data = (char *)shim->cells.items,
                                        .size = shim->cells.count * sizeof *shim->cells.items});
    _exit(effect == FL_INPUT_CRASH ? CHILD_CRASH : CHILD_HARMLESS);
}

static void kill_at_limit(const struct shim *shim, pid_t child) {
    struct pollfd handle = {.fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN};
    if (handle.fd < 0)
        return;
    int limit_ms = shim->tool.limit_ms > 0 ? shim->tool.limit_ms + GRACE_MS : LIMIT_MS;
    if (TEMP_FAILURE_RETRY(poll(&handle, 1, limit_ms)) == 0)
        syscall(SYS_pidfd_send_signal, handle.fd, SIGKILL, NULL, 0);
    close(handle.fd);
}

static void show_nothing(struct shim *shim) {
    fl_cells_of_features(&shim->cells, NULL, 0);
    fl_bitmap_show(shim->map, shim->cells.items, shim->cells.count);
}

static void note_loss(struct shim *shim, int status) {
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (code == CHILD_LATE || (code < 0 && WTERMSIG(status) == SIGKILL))
        snprintf(shim->lost, sizeof shim->lost, "the run was stopped, as at afl-fuzz's timeout");
    else if (code >= 0)
        snprintf(shim->lost, sizeof shim->lost, "faultline itself ended with status %d", code);
    else
        snprintf(shim->lost, sizeof shim->lost, "faultline itself died: %s",
                 strsignal(WTERMSIG(status)));
    show_nothing(shim);
    if (code == CHILD_LATE && shim->tool.times_runs_by_it)
        usleep(TOOL_LAG_US);
}

/* True for a finding. The child's own death is never one: that is a timeout, or our fault. */
static bool await_child(struct shim *shim, pid_t child) {
    if (shim->broken.message[0]) {
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        return false;
    }
    if (shim->tool.is_known)
        kill_at_limit(shim, child);
    struct fl_buffer reply = {0};
    int status = fl_runner_await(shim->context.runner, child, &reply);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    bool judged = code == CHILD_CRASH || code == CHILD_HARMLESS;
    shim->checked |= judged;
    fl_runner_after_child(shim->context.runner, judged || code == CHILD_LATE);
    if (judged && reply.size > 0)
        fl_bitmap_show(shim->map, (const uint32_t *)reply.data, reply.size / sizeof(uint32_t));
    else if (!fl_bitmap_is_broken(shim->map))
        note_loss(shim, status);
    fl_buffer_free(&reply);
    return code == CHILD_CRASH && !shim->lost[0];
}

static struct fl_input_form form_of(const struct shim *shim) {
    const struct fl_buffer *input = &shim->input;
    struct fl_live_header live;
    struct fl_input_form form = {.forecast = fl_search_forecast(shim->context.search, input)};
    if (fl_live_detect(input->data, input->size, &live)) {
        form.skipped = sizeof live;
        form.is_open = true;
        form.open_us = live.from_us;
    }
    return form;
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

/* All that is left of a lost live run is the schedule that it began with. */
static void keep_as_last_run(struct shim *shim) {
    fl_buffer_free(&shim->last_run);
    fl_buffer_drop(&shim->input, form_of(shim).skipped);
    shim->last_run = shim->input;
    shim->input = (struct fl_buffer){0};
}

/* `announced` says that the tool has had its first answer. */
static int conclude(const struct shim *shim, bool crash, bool announced) {
    int status = crash ? W_EXITCODE(0, SIGABRT) : 0;
    if (shim->serving && announced) {
        fl_forkserver_answer(status);
    } else if (shim->serving) {
        fl_forkserver_answer_untimed(status);
    } else if (crash) {
        prctl(PR_SET_DUMPABLE, 0);
        abort();
    }
    return 0;
}

/* A kill would end all checkpoints, so a tool that we know gets no pid to kill, and we keep to the
 * user's limit ourselves. The tool times the run only if its timeout is that limit. */
static int serve_by_child(struct shim *shim, struct fl_error *err) {
    fl_cpu_settle(&shim->cpu);
    if (!shim->broken.message[0]) {
        refresh(shim);
        boot_ahead(shim);
    }
    pid_t child = fork_child(shim, err);
    if (child == 0)
        return be_child(shim, err);
    if (child < 0)
        return give_up(shim, err);
    bool announced = shim->serving && (!shim->tool.is_known || shim->tool.times_runs_by_it);
    if (announced)
        fl_forkserver_answer(shim->tool.is_known ? FL_FORKSERVER_NOBODY : child);
    bool crash = await_child(shim, child);
    keep_as_last_run(shim);
    return conclude(shim, crash, announced);
}

static int serve_one(struct shim *shim, struct fl_error *err) {
    prepare(shim);
    *shim->task = FL_TASK_RUN;
    /* A campaign's first child checks the target, whatever its input is. */
    if (shim->broken.message[0] || (shim->context.ledger && !shim->checked))
        return serve_by_child(shim, err);
    /* The timeout of a direct run is out of our reach. afl-cmin runs this input again later. */
    if (shim->tool.only_probes && !shim->serving) {
        show_nothing(shim);
        return 0;
    }
    enum fl_input_effect effect = FL_INPUT_HARMLESS;
    *shim->task = fl_input_screen(&shim->context, &shim->input, &effect, &shim->broken);
    if (*shim->task != FL_TASK_NONE || effect == FL_INPUT_BROKEN)
        return serve_by_child(shim, err);
    fl_bitmap_show(shim->map, shim->cells.items, shim->cells.count);
    return conclude(shim, effect == FL_INPUT_CRASH, false);
}

int fl_afl_serve(const struct fl_runner_options *options, const char *schedule_path, bool json,
                 struct fl_error *err) {
    pid_t tool = getppid();
    struct shim shim = {.options = options,
                        .input_path = schedule_path ? schedule_path : "/dev/stdin",
                        .tool = fl_afl_tool_study(tool),
                        .tool_errors = fl_afl_tool_open_errors(tool),
                        .task = mmap(NULL, sizeof *shim.task, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                        .context = {.cells = &shim.cells, .prints_results = json}};
    if (shim.task == MAP_FAILED) {
        fl_error_set(err, "cannot create shared memory: %s", strerror(errno));
        return give_up(&shim, err);
    }
    die_with(tool);
    shim.serving = fl_forkserver_greet(shim.tool.is_versioned);
    int status = 0;
    /* The map is attached after a request too: afl-fuzz may first have to make a larger one. */
    for (bool wanted = !shim.serving || fl_forkserver_await(); wanted;
         wanted = status == 0 && shim.serving && fl_forkserver_await()) {
        if (!shim.map)
            shim.map = fl_bitmap_attach(err);
        status = shim.map ? serve_one(&shim, err) : give_up(&shim, err);
    }
    munmap(shim.task, sizeof *shim.task);
    free(shim.cells.items);
    free(shim.advice);
    fl_buffer_free(&shim.last_run);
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
