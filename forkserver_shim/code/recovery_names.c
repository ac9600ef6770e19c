#include "code/recovery_names.h"

#include <ctype.h>
#include <stddef.h>

static const char *const recovery_stems[] = {
    "abort",    "campaign", "catchup", "conflict", "corrupt",   "demot",   "elect",    "expir",
    "fail",     "promot",   "rebuild", "reconcil", "reconnect", "recover", "redo",     "rejoin",
    "repair",   "replay",   "restart", "restor",   "resync",    "retry",   "rollback", "snapshot",
    "stepdown", "takeover", "timeout", "truncat",  "undo",      "vote",    NULL};

static const char *const repair_stems[] = {"connect", "fdatasync", "fsync",  "ftruncate",
                                           "rename",  "truncate",  "unlink", NULL};

/* As in raft_step_down, stepDown and WALReplay. */
static bool starts_word(const char *name, const char *at) {
    if (at == name || !isalpha((unsigned char)at[-1]))
        return true;
    return isupper((unsigned char)*at) &&
           (islower((unsigned char)at[-1]) || islower((unsigned char)at[1]));
}

static bool starts_with(const char *at, const char *stem) {
    while (*stem && tolower((unsigned char)*at) == *stem) {
        stem++;
        at += at[1] == '_' ? 2 : 1;
    }
    return !*stem;
}

static bool has_stem(const char *name, const char *const *stems) {
    for (const char *at = name; *at; at++) {
        if (!starts_word(name, at))
            continue;
        for (const char *const *stem = stems; *stem; stem++) {
            if (starts_with(at, *stem))
                return true;
        }
    }
    return false;
}

bool fl_name_suggests_recovery(const char *name) {
    return has_stem(name, recovery_stems);
}

bool fl_name_suggests_repair_work(const char *name) {
    return has_stem(name, repair_stems);
}
