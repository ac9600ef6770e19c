/* feedback_fixture.h: runs made of a few words, and what the guides make of them. */
#pragma once

#include "feedback/feedback.h"
#include "test/unit/timeline_fixture.h"

/* Plays a script of words: `1a` is the line "a" on the first node, `1>2` a message that the second
 * receives, `1k` a kill, `.` three seconds, and `!` time 0. `nodes` says who plays each part. */
void play(const char *script, const int nodes[3]);

/* Of the timeline, under those guides, with all its moments. The caller frees it. */
struct fl_coverage coverage_under(const char *names);
/* Only the features, sorted. They belong to the test. */
struct fl_features collect(const char *names);
bool has_more(struct fl_features features, struct fl_features known);
