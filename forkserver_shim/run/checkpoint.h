/* checkpoint.h: a frozen session, kept for the children of this process. Private to run/. */
#pragma once

#include "run/prefix.h"
#include "run/session.h"

/* All zeroes is none. */
struct fl_checkpoint {
    bool tried;
    struct fl_names settings;   /* Of the schedules that it was tried for. */
    struct fl_target *target;   /* With those settings, unless there are none. */
    struct fl_session *session; /* NULL if the try failed. */
    const char *obstacle;       /* And why. */
    struct fl_prefix prefix;    /* That the session has played. Its time is 0 after the boot. */
};

bool fl_checkpoint_tried_for(const struct fl_checkpoint *checkpoint,
                             const struct fl_names *settings);
/* Boots the target. `own` is the same target if the checkpoint is to free it, or else NULL. */
void fl_checkpoint_make(struct fl_checkpoint *checkpoint, const struct fl_names *settings,
                        const struct fl_target *target, struct fl_target *own,
                        struct fl_block_cache *block_cache);
/* Whether a run can start from it. `parameters` are the schedule's. */
bool fl_checkpoint_fits(const struct fl_checkpoint *checkpoint, const struct fl_step_source *source,
                        const struct fl_names *parameters,
                        const struct fl_run_settings *run_settings);
/* In a child, before its run. The first returns the session, or NULL if it cannot go on. */
struct fl_session *fl_checkpoint_take(struct fl_checkpoint *checkpoint);
void fl_checkpoint_forget(struct fl_checkpoint *checkpoint);
/* In a child: moves the checkpoint on to that time of a schedule that fits it. If that fails, the
 * process may only end. Sets `harmed` if the checkpoint that it had is to blame. */
bool fl_checkpoint_advance(struct fl_checkpoint *checkpoint, const struct fl_schedule *schedule,
                           const struct fl_run_settings *run_settings, int64_t time_us,
                           bool *harmed);
/* In the process that booted, after a child that has finished. False if it has come to harm. */
bool fl_checkpoint_sweep(struct fl_checkpoint *checkpoint);
void fl_checkpoint_free(struct fl_checkpoint *checkpoint);
