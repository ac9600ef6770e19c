/* progress.h: how a campaign grew, which only the order of its ledgers' lines tells. Its seconds
 * are those of fuzzing, and leave out the pauses before it was resumed. */
#pragma once

#include "base/buffer.h"
#include "campaign/tally.h"

/* A curve has no more points than this, and one for its end. */
enum { FL_PROGRESS_POINTS_MAX = 200 };

/* A new object with the keys `seconds`, `curve` and `last_new` of docs/fuzzing.md, for the runs
 * that the tally has. */
json_t *fl_progress_json(const struct fl_tally *tally);
/* Appends the same for people, after an empty line; or nothing before the first run. */
void fl_progress_append(const struct fl_tally *tally, struct fl_buffer *text);
