/* A mutex and a condition variable carry every item from producers to a consumer. */
#include "test/sim/support/program.h"

enum { PRODUCERS = 4, ITEMS = 50 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int slot;

static void *produce(void *unused) {
    for (int item = 1; item <= ITEMS; item++) {
        pthread_mutex_lock(&mutex);
        while (slot != 0)
            pthread_cond_wait(&changed, &mutex);
        getppid(); /* A chance to switch threads inside the lock. */
        slot = item;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int main(void) {
    pthread_t threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++)
        threads[i] = start_thread(produce, NULL);
    int sum = 0;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < PRODUCERS * ITEMS; i++) {
        while (slot == 0)
            pthread_cond_wait(&changed, &mutex);
        sum += slot;
        slot = 0;
        pthread_cond_broadcast(&changed);
    }
    EQUALS(sum, PRODUCERS * ITEMS * (ITEMS + 1) / 2);
    struct timespec deadline = timespec_of(now_ns(CLOCK_REALTIME) + 5 * MS);
    EQUALS(pthread_cond_timedwait(&changed, &mutex, &deadline), ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < PRODUCERS; i++)
        join_thread(threads[i]);
    return done();
}
