/* bug.h: mistakes that an argument plants, for measuring a fuzzer. Without it the server has none
 * of them. A switch only changes what the server does. Nothing reports that it was reached. */
#ifndef SHARDKV_BUG_H
#define SHARDKV_BUG_H

#include <stdbool.h>

enum bug { BUG_TORN_READ, BUG_DOUBLE_COMMIT, BUG_OLD_OWNER, BUG_RETURN_TRIP, BUG_COUNT };

/* Takes the name of a bug, or "none". False for anything else. */
bool bug_plant(const char *name);
bool bug(enum bug which);

#endif
