/* length.h: what makes a schedule's run shorter or longer than the target's workload. */
#pragma once

#include "proto/schedule.h"

/* Removes every `end`. Returns false if there was none. */
bool fl_schedule_complete(struct fl_schedule *schedule);

/* Has the workload end at that time, or a second after the last step if that is later. Unlike a
 * short run, it goes on to the recovery. */
void fl_schedule_set_length(struct fl_schedule *schedule, uint32_t length_us);
/* Removes every `end`, and any such length. */
void fl_schedule_restore_length(struct fl_schedule *schedule);
