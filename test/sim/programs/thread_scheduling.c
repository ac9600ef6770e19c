/* The calls with which runtimes size their pools agree with one another. */
#include "test/sim/support/program.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

int main(void) {
    cpu_set_t cpus;
    EQUALS(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    CHECK(CPU_COUNT(&cpus) >= 1 && CPU_COUNT(&cpus) <= get_nprocs_conf());
    CHECK(sched_getcpu() >= 0 && CPU_ISSET(sched_getcpu(), &cpus));
    EQUALS(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    CHECK(sched_getscheduler(0) >= 0);
    EQUALS(sched_get_priority_max(SCHED_OTHER), 0);
    EQUALS(sched_get_priority_max(SCHED_FIFO), 99);
    EQUALS(setpriority(PRIO_PROCESS, 0, 19), 0);
    EQUALS(getpriority(PRIO_PROCESS, 0), 19);

    pthread_attr_t attributes;
    char *stack = NULL;
    size_t size = 0;
    EQUALS(pthread_getattr_np(pthread_self(), &attributes), 0);
    EQUALS(pthread_attr_getstack(&attributes, (void **)&stack, &size), 0);
    CHECK((char *)&size > stack && (char *)&size < stack + size);
    return done();
}
