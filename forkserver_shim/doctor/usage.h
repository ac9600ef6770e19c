/* usage.h: which of a target's framings, types, patterns and roles its runs have used. */
#ifndef FL_DOCTOR_USAGE_H
#define FL_DOCTOR_USAGE_H

#include "doctor/checkup.h"
#include "timeline/timeline.h"

#include <jansson.h>

/* Returns nested objects of counts. */
json_t *fl_usage_describe(const struct fl_timeline *timeline);
/* Adds the counts of `more` to the object `total`. */
void fl_usage_add(json_t *total, json_t *more);
/* Warns of all that was declared and never seen, and of framings that lost step. */
void fl_usage_report(json_t *usage, struct fl_checkup *checkup);

#endif
