/* Rename replaces in one step, moves whole folders, and refuses what would break the tree. */
#include "test/sim/support/program.h"

static int rename_with(const char *from, const char *to, unsigned flags) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, flags);
}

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
    needs(rename_with("other", "current", RENAME_EXCHANGE) == 0, "RENAME_EXCHANGE");
    SAME_TEXT(contents("current"), "other");
    SAME_TEXT(contents("other"), "new");
    FAILS(rename_with("other", "current", RENAME_NOREPLACE), EEXIST);
    return done();
}
