/* tool.h: the AFL tool that started this process, as /proc shows it. The forkserver protocol tells
 * neither a tool's version, nor whether its timeout is the user's or its own guess. */
#pragma once

#include "base/names.h"

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes is a program that we do not know. */
struct fl_afl_tool {
    bool is_known;     /* It is afl-fuzz, afl-showmap or afl-tmin. */
    bool is_versioned; /* It speaks the protocol of AFL++ 4.20c and later. */
    /* It is afl-cmin's first run, of which only a map that is not empty is wanted. */
    bool only_probes;
    int limit_ms;          /* The user's -t, or 0. */
    bool times_runs_by_it; /* Not so with `-t N+`, which is only a ceiling for the tool's guess. */
};

struct fl_afl_tool fl_afl_tool_study(pid_t pid);
/* The part of that which follows from the tool's command line. */
struct fl_afl_tool fl_afl_tool_of_command(const struct fl_names *words);

/* A descriptor for the tool's standard error, or -1. Call it early, because a process that has
 * simulated is in a namespace from which it may not. */
int fl_afl_tool_open_errors(pid_t pid);
