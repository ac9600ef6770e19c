/* scheduler.h: runs one thread at a time. Machines take turns; within a machine, its seeded
 * stream picks the thread, and may switch at any syscall. */
#ifndef FL_SIM_CORE_SCHEDULER_H
#define FL_SIM_CORE_SCHEDULER_H

#include "sim/core/world.h"

/* Makes the thread runnable. If it has nothing to do, it blocks again at no cost. */
void fl_thread_wake(struct fl_thread *thread);
/* Takes the thread off the CPU and the run queue. */
void fl_thread_unschedule(struct fl_thread *thread);

/* Frees what ended threads and processes left behind. */
void fl_collect_garbage(struct fl_sim *sim);

#endif
