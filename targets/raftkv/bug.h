/* bug.h: mistakes that --bug plants, for measuring a fuzzer. Without it the server has none of
 * them. A switch only changes what the server does. Nothing reports that it was reached. */
#ifndef RAFTKV_BUG_H
#define RAFTKV_BUG_H

#include <stdbool.h>

enum bug {
    BUG_STALE_VOTE_COUNTED,
    BUG_LEASE_TOO_LONG,
    BUG_TRUNCATE_WITHOUT_CONFLICT,
    BUG_VOTE_BY_LENGTH,
    BUG_VOTE_NOT_SAVED,
    BUG_INSTALL_NOT_ATOMIC,
    BUG_SOLE_VOTER_SKIPS_SYNC,
    BUG_TRUNCATED_CHANGE_REVIVED,
    BUG_MEMBERS_FORGOTTEN,
    BUG_STALE_LOG_OFFSET,
    BUG_CHANGE_STAYS_PENDING,
    BUG_TWO_CHANGES_AT_ONCE,
    BUG_EARLY_READ,
    BUG_SECOND_VOTE,
    BUG_LOG_GOES_BACK,
    BUG_FALSE_MATCH,
    BUG_COUNT
};

/* Takes names of bugs.txt and deep-bugs.toml joined by commas, or "none". Otherwise false. */
bool bug_plant(const char *list);
bool bug(enum bug which);

#endif
