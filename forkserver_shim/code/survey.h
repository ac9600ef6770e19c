/* survey.h: which functions of some modules have been reached, and which of the others look most
 * like recovery code. docs/coverage.md gives the rule. */
#pragma once

#include "base/alloc.h"
#include "base/table.h"
#include "code/block_map.h"

/* Why a function may be recovery code, from the weakest sign to the strongest. */
enum fl_recovery_sign { FL_SIGN_NONE, FL_SIGN_CALLEE, FL_SIGN_CALLER, FL_SIGN_NAME };

/* The strings are those of the maps. */
struct fl_surveyed_function {
    const char *name, *module;
    uint64_t address;
    uint32_t blocks, blocks_reached;
    enum fl_recovery_sign sign;
    const char *witness; /* The callee or the caller that gave the sign; otherwise NULL. */
    /* If it was never reached: the nearest function that was, and the number of direct calls that
     * lead from there to it. NULL and 0 if there is no such chain. */
    const char *origin;
    uint32_t distance;
};

/* The likeliest recovery code is first. */
struct fl_surveyed_functions {
    struct fl_surveyed_function *items;
    size_t count, capacity;
};

struct fl_module_reach {
    const struct fl_block_map *map;
    size_t functions, functions_named, functions_reached, blocks, blocks_reached;
};

struct fl_survey {
    FL_VEC(struct fl_module_reach) modules;
    /* Of a named function in several builds of a module, only the one reached most counts. */
    struct fl_surveyed_functions unreached, partly_reached;
};

/* `reached` is the set of the features that runs have reported. The result lasts as long as the
 * maps. */
struct fl_survey fl_survey_make(const struct fl_block_maps *maps, const struct fl_table *reached);
void fl_survey_free(struct fl_survey *survey);
