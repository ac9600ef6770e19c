#include "bug.h"

#include <string.h>

static const char *const names[BUG_COUNT] = {
    [BUG_STALE_VOTE_COUNTED] = "stale-vote-counted",
    [BUG_LEASE_TOO_LONG] = "lease-too-long",
    [BUG_TRUNCATE_WITHOUT_CONFLICT] = "truncate-without-conflict",
    [BUG_VOTE_BY_LENGTH] = "vote-by-length",
    [BUG_VOTE_NOT_SAVED] = "vote-not-saved",
    [BUG_INSTALL_NOT_ATOMIC] = "install-not-atomic",
    [BUG_SOLE_VOTER_SKIPS_SYNC] = "sole-voter-skips-sync",
    [BUG_TRUNCATED_CHANGE_REVIVED] = "truncated-change-revived",
    [BUG_MEMBERS_FORGOTTEN] = "members-forgotten",
    [BUG_STALE_LOG_OFFSET] = "stale-log-offset",
    [BUG_CHANGE_STAYS_PENDING] = "change-stays-pending",
    [BUG_TWO_CHANGES_AT_ONCE] = "two-changes-at-once",
    [BUG_EARLY_READ] = "early-read",
    [BUG_SECOND_VOTE] = "second-vote",
    [BUG_LOG_GOES_BACK] = "log-goes-back",
    [BUG_FALSE_MATCH] = "false-match",
};

static bool planted[BUG_COUNT];

static bool plant(const char *name, size_t length) {
    for (int i = 0; i < BUG_COUNT; i++) {
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0) {
            planted[i] = true;
            return true;
        }
    }
    return false;
}

bool bug_plant(const char *list) {
    if (strcmp(list, "none") == 0)
        return true;
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (!plant(list, length))
            return false;
        if (!list[length])
            return true;
    }
}

bool bug(enum bug which) {
    return planted[which];
}
