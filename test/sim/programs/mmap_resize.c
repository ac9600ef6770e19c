/* A mapping follows its file as it grows, and faults beyond its end. */
#include "test/sim/support/program.h"

#include <sys/resource.h>

static char *memory;

static void touch_second_page(void) {
    MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    *(volatile char *)(memory + PAGE) = 'x';
}

int main(void) {
    int fd = create_file("file", "first");
    memory = MUST(mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, fd, 0));
    EQUALS(outcome(start_child(touch_second_page)), -SIGBUS);
    MUST(pwrite(fd, "second", 6, PAGE));
    SAME_TEXT(memory + PAGE, "second");
    SAME_TEXT(MUST(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, PAGE)), "second");

    MUST(ftruncate(fd, 100 * PAGE));
    memory = MUST(mremap(memory, 2 * PAGE, 100 * PAGE, MREMAP_MAYMOVE));
    memcpy(memory + 99 * PAGE, "last", 5);
    MUST(lseek(fd, 99 * PAGE, SEEK_SET));
    SAME_TEXT(take(fd, 4), "last");
    MUST(ftruncate(fd, 2));
    SAME_TEXT(memory, "fi");
    EQUALS(outcome(start_child(touch_second_page)), -SIGBUS);
    return done();
}
