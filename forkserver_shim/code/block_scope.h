/* block_scope.h: which modules and functions count for coverage. Runtimes, interpreters and common
 * libraries do not, as new code there says little about the system, unless the target asks. */
#pragma once

#include "code/module.h"
#include "target/coverage_section.h"

/* Of one module. It points to the rules and the name. */
struct fl_block_scope {
    const struct fl_coverage_section *rules;
    const char *name;
    bool counts;  /* Its functions do, by default. */
    bool has_any; /* Or else none of them can. */
};

struct fl_block_scope fl_block_scope_of(const struct fl_coverage_section *rules, const char *name,
                                        const char *path);

enum fl_block_choice {
    FL_FUNCTION_LEFT_OUT,
    FL_FUNCTION_COUNTS,
    FL_FUNCTION_ASKED_FOR, /* A rule names it. */
};

/* The function's name may be NULL. `is_libc` says that it is known to be the C library's. */
enum fl_block_choice fl_block_scope_choose(const struct fl_block_scope *scope,
                                           const struct fl_symbol *function, bool is_libc);
