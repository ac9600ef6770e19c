/* coverage_section.h: which of the nodes' code counts for coverage. docs/coverage.md has the
 * format. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct fl_target;

/* Both patterns are for fnmatch. */
struct fl_coverage_rule {
    const char *module;
    const char *function; /* NULL in a rule for whole modules. */
    bool includes;        /* Or else it excludes. */
};

struct fl_coverage_section {
    struct fl_coverage_rule *items;
    size_t count;
};

int fl_coverage_section_read(struct fl_target *target, struct fl_error *err);
