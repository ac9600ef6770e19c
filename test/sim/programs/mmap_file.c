/* A shared mapping and the file are one; a private mapping keeps its changes. */
#include "test/sim/support/program.h"

static char *shared;

static void write_in_child(void) {
    shared[2] = 'C';
}

int main(void) {
    int fd = create_file("file", "abcdef");
    shared = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0));
    char *private = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, fd, 0));
    private[5] = 'P';
    shared[0] = 'A';
    MUST(pwrite(fd, "B", 1, 1));
    EQUALS(outcome(start_child(write_in_child)), 0);
    SAME_TEXT(shared, "ABCdef");
    SAME_TEXT(contents("file"), "ABCdef");
    SAME_TEXT(private, "abcdeP");
    EQUALS(write(create_file("copy", ""), shared, 6), 6);
    EQUALS(msync(shared, PAGE, MS_SYNC), 0);
    FAILS(msync(shared + 1, 1, MS_SYNC), EINVAL);

    int reader = MUST(open("file", O_RDONLY));
    FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, reader, 0), EACCES);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("file", O_WRONLY), 0), EACCES);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 1), EINVAL);
    FAILS(mmap(NULL, 0, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, 99, 0), EBADF);
    FAILS(mprotect(MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reader, 0)), PAGE, READ_WRITE),
          EACCES);

    close(fd);
    close(reader);
    MUST(unlink("file"));
    close(create_file("file", "another"));
    SAME_TEXT(shared, "ABCdef");
    EQUALS(munmap(shared, PAGE), 0);
    FAILS(msync(shared, PAGE, MS_SYNC), ENOMEM);
    return done();
}
