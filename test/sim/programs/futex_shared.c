/* A futex in shared memory joins processes, also at different addresses; a private one does not. */
#include "test/sim/support/program.h"

#include <linux/futex.h>
#include <semaphore.h>

static sem_t *semaphore;
static uint32_t private_word;
static int file;

static void wait_on_semaphore(void) {
    MUST(sem_wait(semaphore));
}

static void wait_at_another_address(void) {
    semaphore = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0));
    wait_on_semaphore();
}

static void wait_privately(void) {
    syscall(SYS_futex, &private_word, FUTEX_WAIT, 0, NULL, NULL, 0);
}

static void wakes(void *memory, void (*waiter)(void)) {
    semaphore = memory;
    MUST(sem_init(semaphore, 1, 0));
    pid_t child = start_child(waiter);
    pause_ms(5);
    MUST(sem_post(semaphore));
    EQUALS(outcome(child), 0);
}

int main(void) {
    wakes(MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)), wait_on_semaphore);
    file = create_file("file", "");
    MUST(ftruncate(file, PAGE));
    wakes(MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0)), wait_at_another_address);

    pid_t child = start_child(wait_privately);
    pause_ms(5);
    EQUALS(syscall(SYS_futex, &private_word, FUTEX_WAKE, 1, NULL, NULL, 0), 0);
    kill(child, SIGKILL);
    EQUALS(outcome(child), -SIGKILL);
    return done();
}
