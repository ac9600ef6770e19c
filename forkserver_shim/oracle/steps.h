/* steps.h: whether a schedule did to the cluster what it says. */
#ifndef FL_ORACLE_STEPS_H
#define FL_ORACLE_STEPS_H

#include "oracle/scene.h"

/* Gives the evidence of a run that reached its end. `dropped` has the nemesis's words for each step
 * that did not apply. Fails if a step waits for an event whose name is misspelt. */
int fl_steps_testify(struct fl_scene *scene, const struct fl_schedule *schedule,
                     const struct fl_names *dropped, struct fl_error *err);

#endif
