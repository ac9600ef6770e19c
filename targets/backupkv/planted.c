#include "planted.h"

#include <string.h>

static const char *const names[MISTAKE_COUNT] = {
    [BUG_READ_IGNORES_JOINER] = "read-ignores-joiner",
    [BUG_VERSION_UNCHECKED] = "version-unchecked",
    [BUG_JOIN_AT_COMMIT] = "join-at-commit",
    [BUG_GRANT_BEFORE_SYNC] = "grant-before-sync",
};

static bool is_on[MISTAKE_COUNT];

bool plant(const char *name) {
    for (int i = 0; i < MISTAKE_COUNT; i++) {
        if (strcmp(name, names[i]) == 0)
            return is_on[i] = true;
    }
    return strcmp(name, "none") == 0;
}

bool planted(enum mistake which) {
    return is_on[which];
}
