/* A signal for the process is not lost when the thread that could take it blocks it and ends. */
#include "test/sim/support/program.h"

#include <semaphore.h>

static sem_t handled;

static void note(int signal) {
    (void)signal;
    sem_post(&handled);
}

static void *accept_briefly(void *unused) {
    set_blocked(SIGUSR1, false);
    sched_yield();
    return unused;
}

static void *wait_for_handler(void *unused) {
    set_blocked(SIGUSR1, false);
    while (sem_wait(&handled) != 0)
        continue;
    return unused;
}

int main(void) {
    MUST(sem_init(&handled, 0, 0));
    handle(SIGUSR1, note, SA_RESTART);
    set_blocked(SIGUSR1, true);
    for (int round = 0; round < 30; round++) {
        pthread_t leaving = start_thread(accept_briefly, NULL);
        pthread_t staying = start_thread(wait_for_handler, NULL);
        for (int i = 0; i < round % 5; i++)
            sched_yield();
        MUST(kill(getpid(), SIGUSR1));
        join_thread(leaving);
        join_thread(staying);
    }
    return done();
}
