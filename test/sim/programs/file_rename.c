/* Rename replaces in one step, moves whole folders, and refuses what would break the tree. */
#include "test/sim/support/program.h"

int main(void) {
    int old = create_file("current", "old");
    close(create_file("next", "new"));
    EQUALS(rename("next", "current"), 0);
    SAME_TEXT(contents("current"), "new");
    SAME_TEXT(contents("next"), "ENOENT");
    SAME_TEXT(take(old, 9), "old");
    EQUALS(rename("current", "current"), 0);
    MUST(link("current", "twin"));
    EQUALS(rename("current", "twin"), 0);
    SAME_TEXT(contents("current"), "new");

    MUST(mkdir("a", 0755));
    MUST(mkdir("a/b", 0755));
    MUST(mkdir("empty", 0755));
    int inner = MUST(open("a/b", O_RDONLY));
    FAILS(rename("missing", "other"), ENOENT);
    FAILS(rename("current", "a"), EISDIR);
    FAILS(rename("a", "current"), ENOTDIR);
    FAILS(rename("a", "a/b/c"), EINVAL);
    FAILS(rename("a/.", "c"), EBUSY);
    CHECK(rename("empty", "a") == -1 && (errno == ENOTEMPTY || errno == EEXIST));
    EQUALS(rename("a/b", "empty"), 0);
    EQUALS(renameat(AT_FDCWD, "twin", inner, "moved"), 0);
    SAME_TEXT(contents("empty/moved"), "new");
    SAME_TEXT(take(openat(inner, "../current", O_RDONLY), 9), "new");

    close(create_file("other", "other"));
    FAILS(renameat2(AT_FDCWD, "other", AT_FDCWD, "current", RENAME_NOREPLACE), EEXIST);
    return done();
}
