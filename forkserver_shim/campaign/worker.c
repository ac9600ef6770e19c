#include "campaign/worker.h"

#include "base/shell.h"
#include "campaign/folder.h"
#include "target/home.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND = 127, STOP_POLL_US = 10000, STOP_POLLS_MAX = 1000 };

/* docs/fuzzing.md gives the reason for each. */
static const char *const afl_settings[] = {
    "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_NO_AFFINITY=1",  "AFL_AUTORESUME=1",
    "AFL_SYNC_TIME=1",           "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
};

/* afl-fuzz refuses most values of these, and nodes never see them. */
static const char *const dropped_variables[] = {"ASAN_OPTIONS", "MSAN_OPTIONS", "LSAN_OPTIONS"};

static void add_owned(struct fl_names *names, char *name) {
    fl_names_add(names, name);
    free(name);
}

static void add_pair(struct fl_names *words, const char *option, const char *value) {
    fl_names_add(words, option);
    fl_names_add(words, value);
}

/* afl-fuzz moves its queue to _resume while it resumes, so a kill may have left it there. */
static bool has_queue(const char *folder, const char *name) {
    char *queue = fl_format("%s/%s/queue", folder, name);
    char *moved = fl_format("%s/%s/_resume", folder, name);
    bool found = fl_folder_count(queue, "id") + fl_folder_count(moved, "id") > 0;
    free(queue);
    free(moved);
    return found;
}

/* A kill or a full disk can leave the file empty, and afl-fuzz then refuses to resume. */
static void drop_empty_statistics(const char *folder, const char *name) {
    char *path = fl_format("%s/%s/fuzzer_stats", folder, name);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 0)
        unlink(path);
    free(path);
}

/* A newer afl-fuzz would resume from its dump, although the target may have changed. An older one
 * writes none, and sleeps for 2 s over a variable that it does not know. */
static void forbid_fast_resume(struct fl_worker *worker, const char *folder, const char *name) {
    char *dump = fl_format("%s/%s/fastresume.bin", folder, name);
    if (access(dump, F_OK) == 0)
        fl_names_add(&worker->environment, "AFL_NO_FASTRESUME=1");
    free(dump);
}

static void add_afl_words(struct fl_names *words, const struct fl_worker_spec *spec,
                          const char *name) {
    fl_names_add(words, "afl-fuzz");
    fl_names_add(words, "-i");
    add_owned(words, has_queue(spec->folder, name)
                         ? fl_strdup("-")
                         : fl_format("%s/" FL_SEEDS_FOLDER, spec->folder));
    add_pair(words, "-o", spec->folder);
    if (spec->index > 0)
        add_pair(words, "-S", name);
    fl_names_add(words, "-s");
    add_owned(words, fl_format("%" PRIu64, spec->seed + spec->index));
    fl_names_add(words, "--");
}

static void add_shim_words(struct fl_names *words, const struct fl_worker_spec *spec,
                           const char *program) {
    add_pair(words, program, "run");
    add_pair(words, spec->manifest->target, "@@");
    FL_EACH (setting, &spec->manifest->settings)
        add_pair(words, "--set", *setting);
    if (spec->guide)
        add_pair(words, "--guide", spec->guide);
}

int fl_worker_init(struct fl_worker *worker, const struct fl_worker_spec *spec,
                   struct fl_error *err) {
    char *mutator = fl_home_path("libfaultline-mutator.so");
    char *program = realpath("/proc/self/exe", NULL);
    /* The first has the name that afl-fuzz takes when given none. */
    char *name = spec->index ? fl_format("worker%u", spec->index + 1) : fl_strdup("default");
    int status = 0;
    if (!program || access(mutator, R_OK) != 0) {
        fl_error_set(err, "cannot find '%s': %s", program ? mutator : "/proc/self/exe",
                     strerror(errno));
        status = fl_error_hint(err, "%s", fl_home_remedy());
    } else {
        add_owned(&worker->environment, fl_format("AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator));
        for (size_t i = 0; i < FL_COUNT(afl_settings); i++)
            fl_names_add(&worker->environment, afl_settings[i]);
        forbid_fast_resume(worker, spec->folder, name);
        add_afl_words(&worker->words, spec, name);
        add_shim_words(&worker->words, spec, program);
        worker->log = fl_format("%s/%s.log", spec->folder, name);
        drop_empty_statistics(spec->folder, name);
    }
    free(name);
    free(program);
    free(mutator);
    return status;
}

void fl_worker_free(struct fl_worker *worker) {
    fl_names_free(&worker->environment);
    fl_names_free(&worker->words);
    free(worker->log);
}

void fl_worker_command(const struct fl_worker *worker, struct fl_buffer *text) {
    FL_EACH (setting, &worker->environment) {
        int key_length = (int)strcspn(*setting, "=") + 1;
        fl_buffer_printf(text, "%.*s", key_length, *setting);
        fl_shell_quote(text, *setting + key_length);
        fl_buffer_printf(text, " ");
    }
    for (size_t i = 0; i < worker->words.count; i++) {
        fl_buffer_printf(text, "%s", i ? " " : "");
        fl_shell_quote(text, worker->words.items[i]);
    }
}

static void execute(const struct fl_worker *worker, int log, pid_t parent) {
    /* Out of reach of the terminal's Ctrl-C, so that only we stop it. */
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        return;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    FL_EACH (setting, &worker->environment)
        putenv(*setting);
    for (size_t i = 0; i < FL_COUNT(dropped_variables); i++)
        unsetenv(dropped_variables[i]);
    char **argv = fl_alloc((worker->words.count + 1) * sizeof *argv);
    memcpy(argv, worker->words.items, worker->words.count * sizeof *argv);
    execvp(argv[0], argv);
    free(argv);
}

int fl_worker_start(struct fl_worker *worker, struct fl_error *err) {
    int log = open(worker->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return fl_error_set(err, "cannot write '%s': %s", worker->log, strerror(errno));
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        execute(worker, log, parent);
        _exit(NOT_FOUND);
    }
    if (pid < 0)
        fl_error_set(err, "cannot start afl-fuzz: %s", strerror(errno));
    close(log);
    worker->pid = FL_MAX(pid, 0);
    return pid < 0 ? -1 : 0;
}

bool fl_worker_is_running(struct fl_worker *worker) {
    if (worker->pid && waitpid(worker->pid, &worker->status, WNOHANG) != 0)
        worker->pid = 0;
    return worker->pid != 0;
}

void fl_worker_stop(struct fl_worker *worker) {
    for (int polls = 0; fl_worker_is_running(worker); polls++) {
        if (polls == 0 || polls == STOP_POLLS_MAX)
            kill(worker->pid, polls == 0 ? SIGTERM : SIGKILL);
        usleep(STOP_POLL_US);
    }
}

/* The words after the log's last "PROGRAM ABORT : " or "SYSTEM ERROR : ", without colours. */
static char *last_complaint(const char *log) {
    FILE *file = fopen(log, "re");
    struct fl_buffer words = {0};
    char line[1024];
    while (file && fgets(line, sizeof line, file)) {
        const char *label = strstr(line, "PROGRAM ABORT : ");
        label = label ? label : strstr(line, "SYSTEM ERROR : ");
        if (label)
            fl_buffer_free(&words);
        else if (!(label = strstr(line, "OS message : ")))
            continue;
        for (const char *at = strchr(label, ':'); *at && *at != '\n'; at++) {
            if (*at == '\033' && strchr(at, 'm'))
                at = strchr(at, 'm');
            else
                fl_buffer_append(&words, at, 1);
        }
    }
    if (file)
        fclose(file);
    return fl_buffer_take(&words);
}

int fl_worker_explain(const struct fl_worker *worker, struct fl_error *err) {
    if (WIFEXITED(worker->status) && WEXITSTATUS(worker->status) == NOT_FOUND) {
        fl_error_set(err, "cannot execute afl-fuzz");
        return fl_error_hint(err, "install AFL++ (Debian: apt install afl++) and put it in PATH");
    }
    struct statvfs disk;
    if (statvfs(worker->log, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0) {
        fl_error_set(err, "afl-fuzz stopped, and the disk of '%s' is full", worker->log);
        return fl_error_hint(err, "make room there; the same command resumes the campaign");
    }
    if (WIFSIGNALED(worker->status)) {
        fl_error_set(err, "afl-fuzz died: %s", strsignal(WTERMSIG(worker->status)));
    } else {
        char *complaint = last_complaint(worker->log);
        fl_error_set(err, "afl-fuzz stopped%s", complaint);
        free(complaint);
    }
    return fl_error_hint(err, "its output is in %s; the same command resumes the campaign",
                         worker->log);
}
