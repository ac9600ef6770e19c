/* Hard links share a file, which outlives its names; symbolic links are followed, but not for ever.
 */
#include "test/sim/support/program.h"

int main(void) {
    struct stat status;
    int fd = create_file("file", "abc");
    EQUALS(link("file", "hard"), 0);
    FAILS(link("file", "hard"), EEXIST);
    FAILS(link(".", "folder"), EPERM);
    CHECK(status_of("hard").st_ino == status_of("file").st_ino);
    EQUALS(status_of("hard").st_nlink, 2);

    EQUALS(symlink("hard", "soft"), 0);
    SAME_TEXT(link_target("soft"), "hard");
    SAME_TEXT(link_target("hard"), "EINVAL");
    EQUALS(readlink("soft", (char[2]){0}, 2), 2);
    CHECK(S_ISLNK(status_of("soft").st_mode) && status_of("soft").st_size == 4);
    SAME_TEXT(contents("soft"), "abc");
    FAILS(open("soft", O_RDONLY | O_NOFOLLOW), ELOOP);
    MUST(symlink("circle", "circle"));
    FAILS(stat("circle", &status), ELOOP);

    EQUALS(unlink("file"), 0);
    EQUALS(unlink("hard"), 0);
    FAILS(unlink("hard"), ENOENT);
    MUST(fstat(fd, &status));
    EQUALS(status.st_nlink, 0);
    SAME_TEXT(take(fd, 9), "abc");
    FAILS(access("soft", F_OK), ENOENT);
    FAILS(open("soft", O_CREAT | O_EXCL | O_WRONLY, 0644), EEXIST);
    close(create_file("soft", "through the link"));
    SAME_TEXT(contents("hard"), "through the link");

    MUST(mkdir("a", 0755));
    MUST(mkdir("a/b", 0755));
    MUST(symlink("a/b", "deep"));
    MUST(symlink("../hard", "a/up"));
    SAME_TEXT(contents("deep/../up"), "through the link");
    CHECK(S_ISDIR(status_of("deep/").st_mode));
    FAILS(rmdir("deep"), ENOTDIR);
    return done();
}
