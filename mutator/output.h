/* output.h: the input that the mutator hands to AFL next, and how it came about. */
#pragma once

#include "proto/exchange/shared_state.h"

/* All zeroes is empty. */
struct fl_output {
    struct fl_buffer bytes, description;
    uint64_t rows; /* A bit for each row of the payoffs that had a part in it. */
    enum fl_way way;
    struct fl_live_header live; /* Its mark is set if the output is one. */
    uint32_t branch_us;         /* When it leaves its parent, if it is a branch. */
    struct fl_forecast forecast;
};

void fl_output_free(struct fl_output *output);

/* Names the rows of the payoffs, and keeps the counts of those that another version has left. */
void fl_output_name_rows(struct fl_shared_state *shared);
/* Credits the row of that name, and adds the name to the description. */
void fl_output_note(struct fl_output *output, const char *name);

/* Leaves out steps from the end until it fits. False if the schedule cannot be written. */
bool fl_output_write(struct fl_output *output, struct fl_schedule *schedule, size_t max_size);
/* Tells the shim, which accepts it only if the next input has these bytes. */
void fl_output_announce(const struct fl_output *output, struct fl_shared_state *shared);
