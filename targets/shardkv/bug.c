#include "bug.h"

#include <string.h>

static const char *const names[BUG_COUNT] = {
    [BUG_TORN_READ] = "torn-read",
    [BUG_DOUBLE_COMMIT] = "double-commit",
    [BUG_OLD_OWNER] = "old-owner",
    [BUG_RETURN_TRIP] = "return-trip",
};

static bool planted[BUG_COUNT];

bool bug_plant(const char *name) {
    for (int i = 0; i < BUG_COUNT; i++) {
        if (strcmp(name, names[i]) == 0)
            return planted[i] = true;
    }
    return strcmp(name, "none") == 0;
}

bool bug(enum bug which) {
    return planted[which];
}
