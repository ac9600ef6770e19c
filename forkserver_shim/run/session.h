/* session.h: the parts of one run, wired to each other. Private to run/. */
#pragma once

#include "code/blocks.h"
#include "code/edges.h"
#include "code/functions.h"
#include "model/replay.h"
#include "oracle/assertions.h"
#include "oracle/crashes.h"
#include "oracle/invariants.h"
#include "oracle/operations.h"
#include "oracle/recovery.h"
#include "oracle/steps.h"
#include "oracle/suspects.h"
#include "oracle/unmodelled.h"
#include "run/capture.h"
#include "run/result.h"
#include "run/source.h"

/* What a run gathers for `run --keep`. */
struct fl_kept_output {
    const char *folder; /* NULL if it gathers nothing. */
    struct fl_buffer output[FL_SIM_MACHINES_MAX];
    struct fl_capture capture;
    struct fl_names core_commands;
    struct fl_error trouble; /* The first failure to write a core file. */
};

struct fl_session {
    struct fl_record record;
    struct fl_step_source source;
    bool begun;                          /* The steps and the workload have started. */
    bool choosing;                       /* The source's hooks have started. */
    struct fl_run_settings run_settings; /* Set it by time 0. */
    struct fl_crashes *crashes;
    struct fl_invariants *invariants;
    struct fl_functions *functions;
    struct fl_edges *edges;
    struct fl_blocks *blocks; /* Or NULL. */
    struct fl_assertions assertions;
    uint64_t channel_hash; /* Of all that the assertions wrote, and when. */
    struct fl_recovery recovery;
    struct fl_model_replay model;
    struct fl_names unmodelled;
    struct fl_suspects *suspects;
    struct fl_refused_calls refused_after_fault;
    struct fl_steps_seen steps;
    struct fl_taken_steps taken;
    size_t healed_event; /* As in fl_feedback_input. */
    struct fl_feedback_progress feedback;
    struct fl_error halt;       /* Why the simulation halted; its message is empty if it did not. */
    bool completed;             /* The run reached its end, rather than stopping early. */
    int64_t first_outage;       /* When a fault first made packets vanish, or 0. */
    int64_t disk_delay_ns;      /* The longest that a fault added to a write. */
    int64_t stop_ns;            /* From time 0, or -1 to run to the end. */
    bool stopped;               /* It has come to that. */
    bool upgraded;              /* An upgrade or a procedure has begun. */
    const char *on_empty_disks; /* As fl_boot was told. */
    struct fl_kept_output kept;
    unsigned applied[FL_STEP_KINDS_END]; /* Steps of each kind. */
};

/* `keep` is a prepared folder, or NULL. It and the target must outlive the session. Returns NULL on
 * error. */
struct fl_session *fl_session_create(const struct fl_target *target, const char *keep,
                                     struct fl_error *err);
/* Before the boot: has it record the blocks that the nodes reach, unless `cache` is NULL. */
void fl_session_cover(struct fl_session *session, struct fl_block_cache *cache);
/* Before each play. */
void fl_session_follow(struct fl_session *session, const struct fl_run_settings *run_settings);
/* Ends the simulation and what acts on it. The timeline and the findings stay. */
void fl_session_end(struct fl_session *session);
void fl_session_destroy(struct fl_session *session);

/* Boots until the cluster is ready, or the verdict is certain. Returns -1 if the set-up is at
 * fault. */
int fl_session_boot(struct fl_session *session, struct fl_error *err);
/* Goes on to the reading of the final state, or until the verdict is certain. `booted` is what the
 * boot returned. The source's schedule must outlive the session. Returns -1 if the set-up is at
 * fault. */
int fl_session_play(struct fl_session *session, int booted, const struct fl_step_source *source,
                    struct fl_error *err);

/* Before that, any number of times: plays a schedule whose steps are in order of time, and all
 * earlier than `time_us`, until just before then. Returns false if the run is over by then. The
 * schedule of the next play must have this one's prefix (prefix.h). */
bool fl_session_play_prefix(struct fl_session *session, const struct fl_schedule *schedule,
                            int64_t time_us);
/* How long the workload goes on, unless the run is over sooner. */
int64_t fl_workload_length_ns(const struct fl_target *target,
                              const struct fl_run_settings *run_settings,
                              const struct fl_schedule *schedule);

/* After a play that succeeded: asks the oracles that need the simulation. */
void fl_session_judge(struct fl_session *session);
/* Next: fills the parts of the result that need the simulation. */
void fl_session_measure(struct fl_session *session, struct fl_run_result *result);
/* Last of the oracles, because it may end the simulation: asks the user's checker, and completes
 * the verdict in the record's findings. Returns -1 if the checker cannot be started, or if the run
 * shows a mistake in the target or the schedule. */
int fl_session_conclude(struct fl_session *session, struct fl_error *err);
/* Part of that. If the operation does not work without faults either, the target is to blame: that
 * is an error for a pattern that fits no reply, and else overrules what would follow from it. */
int fl_session_blame_target(struct fl_session *session, const struct fl_dead_operation *dead,
                            struct fl_error *err);

/* After the conclusion: moves the verdict and all that goes with it into the result. */
void fl_session_hand_over(struct fl_session *session, struct fl_run_result *result);

/* Creates the folder for fl_session_keep, and refuses one that holds anything but an earlier run.
 */
int fl_keep_prepare(const char *folder, struct fl_error *err);
/* Writes all but the core files of failures, which are written as those happen. Call it before
 * fl_session_end. */
int fl_session_keep(struct fl_session *session, struct fl_error *err);

/* Core files of the nodes' processes: of those that fail from now on, and of those that live. */
void fl_session_watch_failures(struct fl_session *session);
void fl_session_save_cores(struct fl_session *session);

/* ---- boot.c: a cold boot that tells bad data from a bad set-up ---- */

/* Creates a session, and sets `booted` to what fl_session_boot gives. If a node fails on its `data`
 * although the cluster boots without, that is a finding of the session. Unless `on_empty_disks` is
 * NULL, nodes get no data, and boot in that variant. Returns NULL on error. */
struct fl_session *fl_boot(const struct fl_target *target, const char *keep,
                           const char *on_empty_disks, struct fl_block_cache *block_cache,
                           int *booted, struct fl_error *err);

/* If the session's programs did not come up, says which calls that are not modelled may have
 * stopped them. Returns NULL if none may. It ends the simulation, and boots another for the
 * calls' stacks. The caller frees the text. */
char *fl_boot_diagnose(struct fl_session *session);
