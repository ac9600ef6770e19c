/* hit.h: where in a run a feature first occurred. */
#pragma once

#include "base/alloc.h"

#include <stdint.h>

struct fl_hit {
    uint64_t feature; /* An evenly spread hash, the same in every run and on every node. */
    int64_t time;     /* Of the simulation, in nanoseconds. */
    size_t events;    /* How many the timeline had by then. */
    int machine;
};

/* In order of time. All zeroes is empty; free `items`. */
struct fl_hits {
    struct fl_hit *items;
    size_t count, capacity;
};
