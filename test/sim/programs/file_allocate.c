/* fallocate grows a file with zeroes or keeps its size, and can punch a hole. */
#include "test/sim/support/program.h"

int main(void) {
    char bytes[4] = "xxxx";
    int fd = create_file("file", "abc");
    int punch = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    needs(fallocate(fd, 0, 0, 1) == 0 && fallocate(fd, punch, 1, 1) == 0, "fallocate");
    EQUALS(status_of("file").st_size, 3);
    EQUALS(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 1 << 20), 0);
    EQUALS(status_of("file").st_size, 3);
    EQUALS(posix_fallocate(fd, PAGE, 1 << 20), 0);
    EQUALS(status_of("file").st_size, PAGE + (1 << 20));
    EQUALS(read(fd, bytes, 4), 4);
    CHECK(memcmp(bytes, "a\0c", 4) == 0);
    FAILS(fallocate(fd, 0, 0, 0), EINVAL);
    FAILS(fallocate(fd, 0, -1, 1), EINVAL);
    FAILS(fallocate(fd, 0, INT64_MAX, 2), EFBIG);
    FAILS(fallocate(open("file", O_RDONLY), 0, 0, 1), EBADF);
    EQUALS(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), 0);
    EQUALS(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE), 0);
    return done();
}
