#include "afl/tool.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FILE_BYTES_MAX = 64 << 20, ANCESTORS_MAX = 4, SCRIPT_WORDS_MAX = 3 };

/* The options that take a value, in AFL++ 4.04c to 5.02c. getopt passes over the others. */
static const struct {
    const char *name, *options;
} tools[] = {
    {"afl-fuzz", "-a:b:B:c:e:E:f:F:g:G:i:I:K:l:L:m:M:o:p:P:s:S:t:T:V:w:x:"},
    {"afl-showmap", "-f:H:i:I:m:o:t:Z"},
    {"afl-tmin", "-B:f:i:K:l:m:o:t:"},
};

/* Leaves `contents` empty if the file cannot be read. */
static void read_proc(pid_t pid, const char *name, struct fl_buffer *contents) {
    char *path = fl_format("/proc/%d/%s", pid, name);
    if (fl_file_read(path, FILE_BYTES_MAX, contents, &(struct fl_error){0}) != 0)
        fl_buffer_append(contents, "", 0);
    free(path);
}

static void read_command(pid_t pid, struct fl_names *words) {
    struct fl_buffer line = {0};
    read_proc(pid, "cmdline", &line);
    for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
        fl_names_add(words, line.data + at);
    fl_buffer_free(&line);
}

static pid_t parent_of(pid_t pid) {
    struct fl_buffer status = {0};
    read_proc(pid, "status", &status);
    const char *label = status.size > 0 ? strstr(status.data, "\nPPid:") : NULL;
    pid_t parent = label ? (pid_t)strtol(label + strlen("\nPPid:"), NULL, 10) : 0;
    fl_buffer_free(&status);
    return parent;
}

static bool program_has(pid_t pid, const char *text) {
    struct fl_buffer program = {0};
    read_proc(pid, "exe", &program);
    bool has = program.size > 0 && memmem(program.data, program.size, text, strlen(text));
    fl_buffer_free(&program);
    return has;
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void read_options(const struct fl_names *words, const char *options,
                         struct fl_afl_tool *tool) {
    bool for_cmin = false, to_scratch = false;
    optind = opterr = 0;
    for (int option; (option = getopt((int)words->count, words->items, options)) != -1;) {
        char *end = NULL;
        if (option == 't') {
            long limit_ms = strtol(optarg, &end, 10); /* afl-cmin may write "none". */
            tool->limit_ms = (int)FL_MIN(FL_MAX(limit_ms, 0), INT_MAX / 2);
            tool->times_runs_by_it = tool->limit_ms > 0 && *end != '+';
        } else if (option == 'o') {
            to_scratch = strcmp(optarg, "-") == 0 || strcmp(basename(optarg), ".run_test") == 0;
        }
        for_cmin |= option == 'Z';
    }
    tool->only_probes = for_cmin && to_scratch && getenv("AFL_CMIN_ALLOW_ANY");
}

struct fl_afl_tool fl_afl_tool_of_command(const struct fl_names *words) {
    struct fl_afl_tool tool = {0};
    for (size_t i = 0; i < FL_COUNT(tools) && words->count > 0; i++) {
        if (begins_with(basename(words->items[0]), tools[i].name)) {
            tool.is_known = true;
            read_options(words, tools[i].options, &tool);
        }
    }
    return tool;
}

/* A newer afl-cmin gives afl-showmap a -t of its own if the user gave none. */
static bool serves_cmin_without_limit(pid_t pid) {
    bool is_cmin = false, has_limit = false;
    for (int i = 0; i < ANCESTORS_MAX && !is_cmin && (pid = parent_of(pid)) > 0; i++) {
        struct fl_names words = {0};
        read_command(pid, &words);
        for (size_t at = 0; at < words.count && !(is_cmin && !strcmp(words.items[at], "--"));
             at++) {
            has_limit |= is_cmin && begins_with(words.items[at], "-t");
            is_cmin |= at < SCRIPT_WORDS_MAX && !strchr(words.items[at], ' ') &&
                       begins_with(basename(words.items[at]), "afl-cmin");
        }
        fl_names_free(&words);
    }
    return is_cmin && !has_limit;
}

struct fl_afl_tool fl_afl_tool_study(pid_t pid) {
    struct fl_names words = {0};
    read_command(pid, &words);
    struct fl_afl_tool tool = fl_afl_tool_of_command(&words);
    fl_names_free(&words);
    /* An older tool takes the newer greeting for an error, so look for the words of its reply. */
    tool.is_versioned = tool.is_known && program_has(pid, "new fork server model");
    if (tool.limit_ms > 0 && serves_cmin_without_limit(pid)) {
        tool.limit_ms = 0;
        tool.times_runs_by_it = false;
    }
    return tool;
}

/* A copy of the descriptor is better, as the tool cannot then write over our text in a file. */
int fl_afl_tool_open_errors(pid_t pid) {
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    int copy = handle >= 0 ? (int)syscall(SYS_pidfd_getfd, handle, STDERR_FILENO, 0) : -1;
    if (handle >= 0)
        close(handle);
    if (copy >= 0)
        return copy;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/2", pid);
    return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}
