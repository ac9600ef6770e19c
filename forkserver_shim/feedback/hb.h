/* hb.h: the guide that rewards new orders of events. docs/events.md lists its features. */
#ifndef FL_FEEDBACK_HB_H
#define FL_FEEDBACK_HB_H

#include "feedback/feedback.h"

void fl_hb_collect(const struct fl_timeline *timeline, struct fl_features *features);

#endif
