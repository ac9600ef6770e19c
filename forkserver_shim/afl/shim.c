#include "afl/shim.h"

#include "afl/bitmap.h"
#include "afl/forkserver.h"
#include "afl/input.h"
#include "proto/base/file.h"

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
    pid_t tool;
    bool serving; /* As a forkserver, rather than for one run. */
    uint8_t *cells;
    struct fl_runner *runner;
    struct fl_ledger *ledger; /* Only under afl-fuzz. */
    struct fl_error broken;   /* Why nothing can run. A child reports it, as AFL waits for those. */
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

/* AFL sends our output to /dev/null, and has no words of its own for what is wrong. */
static int give_up(const struct shim *shim, const struct fl_error *err) {
    if (shim->cells)
        fl_bitmap_show_broken(shim->cells);
    if (shim->ledger)
        fl_ledger_error(shim->ledger, err);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/2", shim->tool);
    int fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK);
    if (fd >= 0 && fd != STDERR_FILENO) {
        dup2(fd, STDERR_FILENO);
        close(fd);
    }
    return -1;
}

/* Waits for the first request, because the tools also start us only to learn the map's size. */
static int open_target(struct shim *shim) {
    const char *worker_folder = getenv("__AFL_OUT_DIR");
    if (worker_folder && !(shim->ledger = fl_ledger_open(worker_folder, &shim->broken)))
        return -1;
    shim->runner = fl_runner_create(shim->options, &shim->broken);
    if (!shim->runner || !shim->ledger)
        return shim->runner ? 0 : -1;
    /* afl-fuzz discards its earlier results unless it resumes, and then it keeps fuzzer_stats. */
    char *statistics = fl_format("%s/fuzzer_stats", worker_folder);
    bool resuming = getenv("AFL_AUTORESUME") || access(statistics, F_OK) == 0;
    free(statistics);
    return fl_ledger_begin(shim->ledger, fl_runner_target(shim->runner), shim->options, resuming,
                           &shim->broken);
}

static void prepare(struct shim *shim) {
    if (shim->broken.message[0] || (!shim->runner && open_target(shim) != 0))
        return;
    /* Recorded only now, because the child that AFL kills as it ends is no lost run. */
    if (shim->ledger && shim->lost[0])
        fl_ledger_lost(shim->ledger, &shim->input, shim->lost, &shim->broken);
    if (shim->ledger)
        fl_ledger_refresh(shim->ledger, &shim->broken);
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
static int be_child(struct shim *shim, pid_t parent, struct fl_error *err) {
    die_with(parent);
    fl_forkserver_leave();
    *err = shim->broken;
    enum fl_input_effect effect = err->message[0] ? FL_INPUT_BROKEN
                                                  : fl_input_judge(shim->runner, &shim->input,
                                                                   shim->cells, shim->ledger, err);
    if (effect != FL_INPUT_BROKEN)
        _exit(effect == FL_INPUT_CRASH ? CHILD_CRASH : CHILD_HARMLESS);
    return give_up(shim, err);
}

/* True for a finding. The child's own death is never one: that is a timeout, or our fault. */
static bool await_child(struct shim *shim, pid_t child) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    shim->lost[0] = '\0';
    if (code == CHILD_CRASH || code == CHILD_HARMLESS || fl_bitmap_is_broken(shim->cells))
        return code == CHILD_CRASH;
    fl_bitmap_show_features(shim->cells, NULL, 0);
    if (code >= 0)
        snprintf(shim->lost, sizeof shim->lost, "faultline itself ended with status %d", code);
    else if (WTERMSIG(status) == SIGKILL)
        snprintf(shim->lost, sizeof shim->lost, "the run was killed, as at afl-fuzz's timeout");
    else
        snprintf(shim->lost, sizeof shim->lost, "faultline itself died: %s",
                 strsignal(WTERMSIG(status)));
    return false;
}

static int serve_one(struct shim *shim, struct fl_error *err) {
    prepare(shim);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        return be_child(shim, parent, err);
    if (child < 0) {
        fl_error_set(err, "cannot start a run: %s", strerror(errno));
        return give_up(shim, err);
    }
    if (shim->serving) {
        fl_forkserver_answer(child);
        fl_forkserver_answer(await_child(shim, child) ? W_EXITCODE(0, SIGABRT) : 0);
    } else if (await_child(shim, child)) {
        prctl(PR_SET_DUMPABLE, 0);
        abort();
    }
    return 0;
}

int fl_afl_serve(const struct fl_runner_options *options, const char *schedule_path,
                 struct fl_error *err) {
    struct shim shim = {.options = options,
                        .input_path = schedule_path ? schedule_path : "/dev/stdin",
                        .tool = getppid()};
    die_with(shim.tool);
    shim.serving = fl_forkserver_greet();
    int status = 0;
    /* The map is attached after a request too: afl-fuzz may first have to make a larger one. */
    for (bool wanted = !shim.serving || fl_forkserver_await(); wanted;
         wanted = status == 0 && shim.serving && fl_forkserver_await()) {
        if (!shim.cells)
            shim.cells = fl_bitmap_attach(err);
        status = shim.cells ? serve_one(&shim, err) : give_up(&shim, err);
    }
    fl_buffer_free(&shim.input);
    fl_ledger_close(shim.ledger);
    if (shim.runner)
        fl_runner_destroy(shim.runner);
    return status;
}
