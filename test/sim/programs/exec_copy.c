/* A program that was copied to the disk runs from there, and knows its new path. */
#include "test/sim/support/program.h"

int main(int argc, char **argv) {
    static char bytes[64 * 1024];
    if (argc > 1 && strcmp(argv[1], "again") == 0) {
        SAME_TEXT(strrchr(link_target("/proc/self/exe"), '/'), "/copy");
        SAME_TEXT(contents("/proc/self/comm"), "copy\n");
        return done();
    }
    int from = MUST(open("/proc/self/exe", O_RDONLY));
    int to = MUST(open("copy", O_WRONLY | O_CREAT, 0755));
    for (ssize_t size; (size = MUST(read(from, bytes, sizeof bytes))) > 0;)
        REQUIRE(write(to, bytes, size) == size);
    close(to);
    needs(access("copy", X_OK) == 0, "executable scratch");
    MUST(execl("./copy", "copy", "again", NULL));
    return 1;
}
