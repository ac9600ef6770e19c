/* bug.h: mistakes that --bug plants, for measuring a fuzzer. Without it the server has none of
 * them. A switch only changes what the server does. Nothing reports that it was reached. */
#ifndef SHARDKV_BUG_H
#define SHARDKV_BUG_H

#include <stdbool.h>

enum bug {
    BUG_NONE,
    BUG_A,
    BUG_L,
    BUG_P0,
    BUG_P1,
    BUG_K1,
    BUG_K2,
    BUG_G,
    BUG_GL,
    BUG_H,
    BUG_J3,
    BUG_COUNT
};

/* Takes a choice of the parameter `bug` in target.yaml. False for anything else. */
bool bug_plant(const char *name);
bool bug(enum bug which);

#endif
