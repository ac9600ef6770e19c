/* Making, entering and removing folders, with their errors. */
#include "test/sim/support/program.h"

static const char *folder_name(void) {
    static char path[4096];
    return getcwd(path, sizeof path) ? strrchr(path, '/') : strerrorname_np(errno);
}

int main(void) {
    int top = MUST(open(".", O_RDONLY));
    umask(022);
    EQUALS(mkdir("a/", 0777), 0);
    EQUALS(status_of("a").st_mode & (S_IFMT | 0777), S_IFDIR | 0755);
    FAILS(mkdir("a", 0777), EEXIST);
    FAILS(mkdir("/", 0777), EEXIST);
    FAILS(mkdir("/usr", 0777), EEXIST);
    FAILS(mkdir("x/y", 0777), ENOENT);
    close(create_file("a/file", ""));
    FAILS(rmdir("a"), ENOTEMPTY);
    FAILS(rmdir("a/."), EINVAL);
    FAILS(rmdir("a/file"), ENOTDIR);
    FAILS(unlink("a"), EISDIR);
    FAILS(unlink("a/file/"), ENOTDIR);
    FAILS(chdir("a/file"), ENOTDIR);

    EQUALS(chdir("a"), 0);
    SAME_TEXT(folder_name(), "/a");
    FAILS(syscall(SYS_getcwd, (char[2]){0}, 2), ERANGE);
    EQUALS(renameat(top, "a", top, "b"), 0);
    SAME_TEXT(folder_name(), "/b");
    EQUALS(unlink("file"), 0);
    EQUALS(unlinkat(top, "b", AT_REMOVEDIR), 0);
    SAME_TEXT(folder_name(), "ENOENT");
    FAILS(mkdir("inside", 0777), ENOENT);
    EQUALS(fchdir(top), 0);
    return done();
}
