/* events.h: a timeline as JSON lines, for `run --keep` and the user's checker. */
#ifndef FL_REPORT_EVENTS_H
#define FL_REPORT_EVENTS_H

#include "timeline/timeline.h"

/* Appends a line for each event. docs/oracles.md has the format. */
void fl_report_events(const struct fl_timeline *timeline, struct fl_buffer *out);

#endif
