/* planted.h: mistakes that an argument plants, for measuring a fuzzer. Without it the server has
 * none of them. A switch only changes what the server does. Nothing reports that it was reached. */
#ifndef BACKUPKV_PLANTED_H
#define BACKUPKV_PLANTED_H

#include <stdbool.h>

enum mistake {
    BUG_READ_IGNORES_JOINER,
    BUG_VERSION_UNCHECKED,
    BUG_JOIN_AT_COMMIT,
    BUG_GRANT_BEFORE_SYNC,
    MISTAKE_COUNT
};

/* Takes the name of a bug, or "none". False for anything else. */
bool plant(const char *name);
bool planted(enum mistake which);

#endif
