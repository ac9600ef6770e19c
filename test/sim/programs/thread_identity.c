/* Threads share memory and a pid, and have their own ids, names and thread-local data. */
#include "test/sim/support/program.h"

#include <sys/prctl.h>

static __thread int local = 7;
static pid_t process;

static void *body(void *argument) {
    char name[16];
    CHECK(getpid() == process && gettid() != process);
    EQUALS(local, 7);
    local = 8;
    EQUALS(prctl(PR_SET_NAME, "a name that is too long"), 0);
    EQUALS(prctl(PR_GET_NAME, name), 0);
    SAME_TEXT(name, "a name that is ");
    return argument;
}

int main(void) {
    char name[16];
    process = getpid();
    CHECK(gettid() == process);
    local = 9;
    CHECK(join_thread(start_thread(body, &process)) == &process);
    EQUALS(local, 9);
    EQUALS(pthread_getname_np(pthread_self(), name, sizeof name), 0);
    SAME_TEXT(name, "thread_identity");
    return done();
}
