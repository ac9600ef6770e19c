/* recovery_names.h: guesses from a function's name whether it deals with failures. The words are
 * those of distributed systems in general, and docs/coverage.md lists them. */
#pragma once

#include <stdbool.h>

/* Whether a word of the name starts like "recover", "rollback" or "elect". */
bool fl_name_suggests_recovery(const char *name);
/* For a function of a common library: whether it cuts, replaces, removes or syncs a file, or makes
 * a connection. That is all that is left to go by in a program without symbols. */
bool fl_name_suggests_repair_work(const char *name);
