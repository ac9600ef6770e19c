/* model.h: how well a target's events and its model's actions cover each other, and what
 * the model leaves unchecked. */
#ifndef FL_DOCTOR_MODEL_H
#define FL_DOCTOR_MODEL_H

#include "doctor/checkup.h"
#include "timeline/timeline.h"

#include <jansson.h>

/* Nested objects of counts, which can be added up. NULL if the run was not followed. */
json_t *fl_model_usage_describe(const struct fl_timeline *timeline);
/* Accepts NULL. */
void fl_model_usage_report(json_t *usage, struct fl_checkup *checkup);

#endif
