/* changes.h: how a run differs from the one for which its schedule was kept. Private to run/. */
#ifndef FL_RUN_CHANGES_H
#define FL_RUN_CHANGES_H

#include "proto/schedule.h"
#include "target/target.h"

/* Appends a sentence for each difference between the schedule's origin and `now`. The first says
 * that the trace differs, if it does and the steps have not been edited. */
void fl_changes_find(const struct fl_target *target, const struct fl_schedule *schedule,
                     const struct fl_names *now, struct fl_names *changes);

#endif
