/* A robust mutex tells the next locker that its owner, a thread or a process, died. */
#include "test/sim/support/program.h"

static pthread_mutex_t *mutex;
static struct ends locked;

static void *lock_and_leave(void *unused) {
    REQUIRE(pthread_mutex_lock(mutex) == 0);
    put(locked.writer, "x");
    pause_ms(5);
    return unused;
}

static void lock_and_die(void) {
    lock_and_leave(NULL);
    raise(SIGKILL);
}

static void take_over(void) {
    take(locked.reader, 1);
    struct timespec deadline = timespec_of(now_ns(CLOCK_REALTIME) + 10000 * MS);
    EQUALS(pthread_mutex_timedlock(mutex, &deadline), EOWNERDEAD);
    EQUALS(pthread_mutex_consistent(mutex), 0);
    EQUALS(pthread_mutex_unlock(mutex), 0);
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    mutex = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    pthread_mutex_init(mutex, &attributes);
    locked = open_pipe(0);

    pthread_t thread = start_thread(lock_and_leave, NULL);
    take_over();
    join_thread(thread);
    pid_t child = start_child(lock_and_die);
    take_over();
    EQUALS(outcome(child), -SIGKILL);
    return done();
}
