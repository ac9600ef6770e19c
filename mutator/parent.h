/* parent.h: reads a queue entry as the schedule that a mutant or a branch starts from. */
#pragma once

#include "proto/schedule.h"

/* Borrowed from AFL or the archive. */
struct fl_bytes {
    const void *data;
    size_t size;
};

bool fl_has_profile(const struct fl_schedule *schedule);
bool fl_same_settings(const struct fl_schedule *left, const struct fl_schedule *right);

/* Fills the empty `schedule`. Bytes that are no schedule read as the empty one. What follows from
 * a parent is no longer its finding and has a length of its own, so both are left out.
 * `known` has the last profile that was read and its settings, and takes those of this one. */
void fl_parent_read(struct fl_schedule *known, struct fl_bytes bytes, struct fl_schedule *schedule);
/* Gives a schedule without a profile the known one, unless its settings differ, as those may mean
 * other nodes. */
void fl_parent_adopt_profile(const struct fl_schedule *known, struct fl_schedule *schedule);
