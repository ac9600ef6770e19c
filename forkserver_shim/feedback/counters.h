/* counters.h: the numbers in which nodes can be ahead of each other, such as a term or an index.
 *
 * A counter is a name under which events have whole numbers. A node's value is the highest that it
 * has sent, received or reported. A name whose values leap about, as those of a hash or a clock do,
 * is none. If the target's boot has shown no number in a declared field, counters are read from
 * log lines instead, each under the word before it. */
#pragma once

#include "feedback/signal.h"

enum { FL_COUNTERS_MAX = 64, FL_READINGS_MAX = 8 };

struct fl_counter {
    uint64_t name; /* A hash. */
    int64_t highest;
    uint32_t readings;
    bool leaps;
};

/* All zeroes, with `values` for each node, has no counters yet. */
struct fl_counters {
    struct fl_counter items[FL_COUNTERS_MAX];
    size_t count;
    uint64_t readings;
    bool reads_logs;
    int64_t (*values)[FL_COUNTERS_MAX]; /* Each is 1 above the node's value, and 0 without one. */
};

/* A counter's value in an event, beside what was known just before. */
struct fl_reading {
    uint64_t name;
    int64_t value;
    int64_t above_own; /* The value less the node's. */
    int64_t behind;    /* The highest of any node less the value. */
};

/* Takes in the numbers of the event. Returns how many readings it has filled, and sets `rose` if
 * the node's value of any has changed. */
size_t fl_counters_read(struct fl_counters *counters, const struct fl_sighting *sighting,
                        struct fl_reading readings[FL_READINGS_MAX], bool *rose);
/* Sets the node's value of a counter that the caller keeps. Returns whether that changed. */
bool fl_counters_raise(struct fl_counters *counters, uint64_t name, int node, int64_t value);

/* Whether the nodes tell its value so often that a lower one means a node that lags, and not just
 * one that has had no reason to mention it. */
bool fl_counter_is_current(const struct fl_counters *counters, const struct fl_counter *counter);
