/* short_runs.h: schedules with an `end` step, and their completions, which are the same without. */
#pragma once

#include "base/buffer.h"
#include "proto/exchange/shared_state.h"
#include "proto/schedule.h"

/* Removes every `end`. Returns false if there was none. */
bool fl_schedule_complete(struct fl_schedule *schedule);

/* Has the workload end at that time, or a second after the last step if that is later. Unlike a
 * short run, it goes on to the recovery. */
void fl_schedule_set_length(struct fl_schedule *schedule, uint32_t length_us);
/* Removes every `end`, and any such length. */
void fl_schedule_restore_length(struct fl_schedule *schedule);

/* Appends the wire form of the completion of `input`. False if that is no schedule with an `end`.
 */
bool fl_completion_encode(const struct fl_buffer *input, struct fl_buffer *completion);

/* The shim leaves completions for the mutator, which hands them to AFL before any new mutant. One
 * for which there is no room is dropped. Taking replaces `completion`, unless there is none. */
void fl_completions_add(struct fl_shared_state *shared, const struct fl_buffer *completion);
bool fl_completions_take(struct fl_shared_state *shared, struct fl_buffer *completion);
