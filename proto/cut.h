/* cut.h: starts a schedule later in its steps, which is how afl-tmin gets past steps that a finding
 * needs only for the luck that they bring. Files depend on what this does, so it never changes. */
#pragma once

#include "proto/schedule.h"

enum { FL_CUT_VARIATIONS = 6 };

/* Replaces the first `count` steps, which are at least 2, by the step `seed variation + 1`. An even
 * variation also puts off each step with a trigger to the time of the next step, because the
 * removed faults may have been all that kept it from firing sooner. */
void fl_schedule_cut(struct fl_schedule *schedule, size_t count, unsigned variation);
