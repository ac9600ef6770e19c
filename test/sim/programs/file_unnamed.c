/* Files without a name: memfd, and O_TMPFILE until it is linked. */
#include "test/sim/support/program.h"

int main(void) {
    int memory = MUST(memfd_create("name", MFD_CLOEXEC));
    put(memory, "in memory");
    SAME_TEXT(MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memory, 0)), "in memory");

    MUST(mkdir("folder", 0755));
    int fd = open("folder", O_TMPFILE | O_RDWR, 0600);
    needs(fd >= 0, "O_TMPFILE");
    put(fd, "complete");
    EQUALS(rmdir("folder"), 0);
    MUST(dup2(fd, 20));
    EQUALS(linkat(AT_FDCWD, "/proc/self/fd/20", AT_FDCWD, "named", AT_SYMLINK_FOLLOW), 0);
    SAME_TEXT(contents("named"), "complete");
    return done();
}
