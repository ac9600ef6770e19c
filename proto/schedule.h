/* schedule.h: the input of one run. wire.h and text_form.h read and write its two forms. */
#pragma once

#include "proto/profile.h"
#include "proto/step.h"

enum {
    FL_SCHEDULE_VERSION = 1,
    FL_SCHEDULE_STEPS_MAX = 4096,
    FL_SCHEDULE_SETTINGS_MAX = 256,
    FL_SCHEDULE_ORIGIN_MAX = 200,
    FL_SCHEDULE_NAMES_MAX = 1023,    /* In the profile and the steps together. */
    FL_SCHEDULE_BYTES_MAX = 1 << 20, /* Of a file in either form. */
};

/* How the setting begins that gives a run's workload another length. */
#define FL_DURATION_SETTING "run.duration="

/* All zeroes is the schedule with no steps. It owns all its strings. */
struct fl_schedule {
    FL_VEC(struct fl_step) steps; /* In any order of time; equal times apply in this order. */
    struct fl_names settings;     /* KEY=VALUE, for the target's parameters. */
    struct fl_profile profile;    /* Empty in a hand-written schedule. */
    char *signature;              /* Of the finding that it gave when it was kept, or NULL. */
    uint32_t revision;            /* Of the simulation at that time, or 0. */
    struct fl_names origin;       /* What else that finding depended on, as KEY=VALUE. */
    struct fl_names spare;        /* Names left in the file by steps that afl-tmin deleted. */
    struct fl_names names;        /* Private: what the steps point at. */
};

/* Leaves the schedule empty and usable. */
void fl_schedule_free(struct fl_schedule *schedule);

/* Returns a copy of `name`, or NULL for NULL, that lasts as long as the schedule. */
const char *fl_schedule_name(struct fl_schedule *schedule, const char *name);
/* Appends the step, with copies of its names. */
void fl_schedule_add(struct fl_schedule *schedule, struct fl_step step);
/* Orders the steps by time, which does not change the run. */
void fl_schedule_sort(struct fl_schedule *schedule);

/* Refuses a format version that this faultline cannot read. */
int fl_schedule_check_version(uint32_t version, struct fl_error *err);
/* Checks the number of steps, of settings, and of names in each list. Takes constant time. */
int fl_schedule_check_limits(const struct fl_schedule *schedule, struct fl_error *err);
/* Checks the form KEY=VALUE. */
int fl_setting_check(const char *setting, struct fl_error *err);

/* Fills the empty `schedule` from either form. On error it stays empty. No bytes is an error. */
int fl_schedule_parse(const void *bytes, size_t size, struct fl_schedule *schedule,
                      struct fl_error *err);
/* The same for a file, which errors name. */
int fl_schedule_load(const char *path, struct fl_schedule *schedule, struct fl_error *err);
