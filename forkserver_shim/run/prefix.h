/* prefix.h: tells up to which time two schedules give the same run. Private to run/.
 * Times are microseconds from time 0, and what is due at a time comes after it. */
#pragma once

#include "proto/exchange/shared_state.h"
#include "workload/run_settings.h"

struct fl_target;

enum { FL_PREFIX_MARKS_MAX = FL_SCHEDULE_STEPS_MAX + 2 * FL_REQUEST_WINDOWS_MAX };

/* Names every prefix of a schedule. */
struct fl_prefixes {
    uint64_t boot;  /* 0, unless the caller sets it: names the parameters with which it boots. */
    uint64_t start; /* A hash of what holds from time 0. */
    int64_t end_us; /* Of the workload. No prefix is longer. */
    bool is_open;   /* Further steps are chosen as the run goes on. */
    struct fl_forecast forecast; /* All zeroes, unless the caller sets it. */
    size_t count;
    /* One for each step, and each change in whether requests are made, in order of time. */
    struct fl_prefix_mark {
        int64_t time_us;
        uint64_t hash; /* Of it and all before. */
    } marks[FL_PREFIX_MARKS_MAX];
};

void fl_prefixes_of(const struct fl_target *target, const struct fl_schedule *schedule,
                    const struct fl_run_settings *run_settings, struct fl_prefixes *prefixes);
/* For a source of steps that begins to choose at that time. */
void fl_prefixes_open_at(struct fl_prefixes *prefixes, int64_t time_us);
/* Touches only the memory that is in use. */
void fl_prefixes_copy(const struct fl_prefixes *from, struct fl_prefixes *to);

/* All that a run up to that time depends on. */
struct fl_prefix {
    int64_t time_us;
    uint64_t hash;
};

struct fl_prefix fl_prefix_at(const struct fl_prefixes *prefixes, int64_t time_us);
bool fl_prefixes_have(const struct fl_prefixes *prefixes, struct fl_prefix prefix);
/* The time of the longest prefix that both have, or 0. */
int64_t fl_prefixes_shared_us(const struct fl_prefixes *first, const struct fl_prefixes *second);
bool fl_prefixes_equal(const struct fl_prefixes *first, const struct fl_prefixes *second);
