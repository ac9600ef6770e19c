/* Offsets, positioned and vectored transfers, appending, holes and truncation. */
#include "test/sim/support/program.h"

int main(void) {
    char text[8] = "";
    int fd = create_file("file", "abcdef");
    EQUALS(pwrite(fd, "X", 1, 2), 1);
    EQUALS(pread(fd, text, 7, 1), 5);
    SAME_TEXT(text, "bXdef");
    EQUALS(lseek(fd, 0, SEEK_CUR), 0);
    EQUALS(pwritev(fd, (struct iovec[]){{"1", 1}, {"23", 2}}, 2, 5), 3);
    EQUALS(preadv(fd, (struct iovec[]){{text + 2, 3}, {text, 2}}, 2, 3), 5);
    SAME_TEXT(text, "23de1");
    EQUALS(lseek(fd, -2, SEEK_END), 6);
    EQUALS(unread_bytes(fd), 2);
    FAILS(lseek(fd, -9, SEEK_CUR), EINVAL);
    FAILS(lseek(fd, 0, 9), EINVAL);
    FAILS(pread(fd, text, 1, -1), EINVAL);

    int appender = MUST(open("file", O_WRONLY | O_APPEND));
    put(appender, "!");
    EQUALS(lseek(appender, 0, SEEK_CUR), 9);
    EQUALS(pwrite(appender, "?", 1, 0), 1);
    SAME_TEXT(contents("file"), "abXde123!?");
    SAME_TEXT(take(appender, 1), "EBADF");

    EQUALS(ftruncate(fd, 2), 0);
    SAME_TEXT(take(fd, 9), "");
    EQUALS(write(fd, "", 0), 0);
    EQUALS(status_of("file").st_size, 2);
    put(fd, "z");
    EQUALS(pread(fd, text, 8, 0), 7);
    CHECK(memcmp(text, "ab\0\0\0\0z", 7) == 0);
    EQUALS(truncate("file", INT64_C(5) << 30), 0);
    EQUALS(lseek(fd, 0, SEEK_END), INT64_C(5) << 30);
    EQUALS(pread(fd, text, 8, INT64_C(1) << 32), 8);
    CHECK(memcmp(text, "\0\0\0\0\0\0\0", 8) == 0);
    FAILS(ftruncate(fd, -1), EINVAL);
    FAILS(ftruncate(open("file", O_RDONLY), 0), EINVAL);
    CHECK(fsync(fd) == 0 && fdatasync(fd) == 0 && fsync(open(".", O_RDONLY)) == 0);
    return done();
}
