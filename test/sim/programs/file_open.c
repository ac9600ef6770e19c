/* The flags of open, and the errors of a path. */
#include "test/sim/support/program.h"

int main(void) {
    char long_name[300] = "";
    memset(long_name, 'x', 256);
    close(create_file("file", "abc"));
    MUST(mkdir("folder", 0755));
    FAILS(open("missing", O_RDONLY), ENOENT);
    FAILS(open("", O_RDONLY), ENOENT);
    FAILS(open("missing/new", O_CREAT | O_WRONLY, 0644), ENOENT);
    FAILS(open("missing/../file", O_RDONLY), ENOENT);
    FAILS(open("file", O_CREAT | O_EXCL | O_WRONLY, 0644), EEXIST);
    FAILS(open("file/below", O_RDONLY), ENOTDIR);
    FAILS(open("file/", O_RDONLY), ENOTDIR);
    FAILS(open("file/.", O_RDONLY), ENOTDIR);
    FAILS(open("file", O_DIRECTORY), ENOTDIR);
    FAILS(open("folder", O_WRONLY), EISDIR);
    FAILS(open("new/", O_CREAT | O_WRONLY, 0644), EISDIR);
    FAILS(open(long_name, O_CREAT | O_WRONLY, 0644), ENAMETOOLONG);
    FAILS(openat(99, "file", O_RDONLY), EBADF);
    FAILS(write(open("file", O_RDONLY), "x", 1), EBADF);
    SAME_TEXT(take(open("folder", O_RDONLY), 1), "EISDIR");
    SAME_TEXT(take(open("file", O_PATH), 1), "EBADF");
    SAME_TEXT(contents(".//folder/./../file"), "abc");

    int folder = MUST(open("folder", O_PATH | O_DIRECTORY));
    SAME_TEXT(take(openat(folder, "../file", O_RDONLY), 9), "abc");
    CHECK(openat(99, "/../dev/null", O_RDONLY) >= 0);
    SAME_TEXT(take(open("file", O_CREAT | O_RDWR, 0), 9), "abc");
    close(MUST(creat("file", 0)));
    EQUALS(status_of("file").st_size, 0);
    EQUALS(status_of("file").st_mode, S_IFREG | 0644);
    return done();
}
