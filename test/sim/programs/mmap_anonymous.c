/* Anonymous memory can be grown, discarded and shared under a name. */
#include "test/sim/support/program.h"

int main(void) {
    char *memory = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    memory[0] = 'x';
    memory = MUST(mremap(memory, PAGE, 1 << 20, MREMAP_MAYMOVE));
    SAME_TEXT(memory, "x");
    EQUALS(madvise(memory, PAGE, MADV_DONTNEED), 0);
    SAME_TEXT(memory, "");
    char *heap = MUST(sbrk(PAGE));
    CHECK(sbrk(0) == heap + PAGE);
    SAME_TEXT(MUST(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0)), "");

    char name[64];
    snprintf(name, sizeof name, "/faultline-test-%d-%lx", getpid(), now_ns(CLOCK_REALTIME));
    int fd = shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600);
    needs(fd >= 0, "/dev/shm");
    int again = shm_open(name, O_RDONLY, 0);
    EQUALS(shm_unlink(name), 0);
    put(fd, "shared");
    SAME_TEXT(MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, again, 0)), "shared");
    return done();
}
