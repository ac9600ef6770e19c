/* A write far beyond the end of a file takes no space for the hole before it. */
#include "test/sim/support/program.h"

int main(void) {
    const off_t far = INT64_C(3) << 30;
    int fd = create_file("file", "start");
    MUST(ftruncate(fd, far));
    needs(status_of("file").st_blocks < 10000, "sparse files");
    EQUALS(pwrite(fd, "end", 3, far), 3);
    EQUALS(fsync(fd), 0);
    CHECK(status_of("file").st_blocks < 10000);
    CHECK(lseek(fd, 0, SEEK_DATA) == 0 && lseek(fd, 0, SEEK_HOLE) >= 5);
    FAILS(lseek(fd, far + 3, SEEK_DATA), ENXIO);
    MUST(lseek(fd, far, SEEK_SET));
    SAME_TEXT(take(fd, 9), "end");
    return done();
}
