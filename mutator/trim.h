/* trim.h: offers a schedule without runs of its steps, then without each step, and then cut
 * (proto/cut.h). It ends when no single step can go and no cut is accepted. */
#pragma once

#include "proto/schedule.h"

/* All zeroes has nothing to offer. */
struct fl_trim {
    struct fl_schedule schedule;
    size_t length; /* How many steps to leave out. */
    size_t end;    /* Where those end. */
    size_t needed; /* Single steps in a row that could not go. */
    size_t cuts;   /* Those still to be offered once all steps are needed. */
};

/* Only the wire form is trimmed, because AFL wants no offer to be longer than the original. */
void fl_trim_start(struct fl_trim *trim, const void *bytes, size_t size);
/* 0 if no offer is left. It never grows, and so can serve as a count of rounds. */
size_t fl_trim_left(const struct fl_trim *trim);
/* These two need an offer to be left. */
void fl_trim_offer(const struct fl_trim *trim, struct fl_buffer *bytes);
void fl_trim_answer(struct fl_trim *trim, bool accepted);
void fl_trim_free(struct fl_trim *trim);
