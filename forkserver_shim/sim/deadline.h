/* deadline.h: a limit in real time for all the simulations of this process. One that meets it
 * halts in good order, unlike one that is killed. Its run does not repeat, and proves nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void fl_deadline_set(int64_t from_now_ns);
/* For the scheduler, before each step. It seldom reads the clock. */
bool fl_deadline_is_due(void);
/* Whether that has ever been true. */
bool fl_deadline_has_halted(void);
