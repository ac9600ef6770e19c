/* ledger.h: one worker's own record of its runs, a line of JSON for each, beside AFL's files.
 *
 * AFL drops crashes among seeds and during calibration, and knows neither signatures nor
 * inconclusive runs. Lines are only appended, so a kill at any moment loses nothing earlier.
 * A line holds only what was new to the tally at the last fl_ledger_refresh. */
#pragma once

#include "campaign/manifest.h"
#include "campaign/tally.h"
#include "proto/schedule.h"
#include "search/search.h"

/* If it is 1, every run with a finding also leaves its schedule in failures/, unconfirmed. */
#define FL_KEEP_FAILURES_VARIABLE "FAULTLINE_KEEP_FAILURES"

/* A forked child may write to its parent's ledger. */
struct fl_ledger;

/* `worker_folder` is that of one afl-fuzz, within the campaign's. Returns NULL on error. */
struct fl_ledger *fl_ledger_open(const char *worker_folder, struct fl_error *err);
/* Accepts NULL. */
void fl_ledger_close(struct fl_ledger *ledger);

/* Comes before any run. Unless `resuming`, it forgets this worker's earlier runs. */
int fl_ledger_begin(struct fl_ledger *ledger, const struct fl_target *target,
                    const struct fl_runner_options *options, bool resuming, struct fl_error *err);

int fl_ledger_refresh(struct fl_ledger *ledger, struct fl_error *err);
const struct fl_tally *fl_ledger_tally(const struct fl_ledger *ledger);
const struct fl_manifest *fl_ledger_manifest(const struct fl_ledger *ledger);

/* False if fl_ledger_run would only count this finding, and not save its schedule. */
bool fl_ledger_may_keep(const struct fl_ledger *ledger, const struct fl_run_result *result);

/* How a run stands to the earlier ones of its schedule. */
enum fl_novelty {
    FL_RUN_NEW,
    FL_RUN_AGAIN, /* With no result to compare, as after a resume. */
    FL_RUN_SAME,
    FL_RUN_DIFFERENT,
};

/* Keeps the first schedule of each signature, of each reason for an inconclusive run, and that ran
 * differently, and candidates for other causes of a signature. Each gets the settings that it needs
 * to replay alone, for which it changes `schedule`. */
int fl_ledger_run(struct fl_ledger *ledger, struct fl_schedule *schedule,
                  const struct fl_run_result *result, const struct fl_reached *reached,
                  enum fl_novelty novelty, struct fl_error *err);
/* `values` maps each parameter that this worker explores to its values, with the default first.
 * Gives up the reference to it. */
int fl_ledger_explores(struct fl_ledger *ledger, json_t *values, struct fl_error *err);
/* A configuration that cannot be judged even without faults. */
int fl_ledger_set_aside(struct fl_ledger *ledger, const struct fl_names *settings,
                        const char *message, struct fl_error *err);
/* An input that was answered from the result cache, and so is no run. */
int fl_ledger_cached(struct fl_ledger *ledger, struct fl_error *err);
/* An input that was no schedule for this target. */
int fl_ledger_rejected(struct fl_ledger *ledger, const char *why, struct fl_error *err);
/* An input whose run ended without a verdict. It counts as inconclusive. */
int fl_ledger_lost(struct fl_ledger *ledger, const struct fl_buffer *input, const char *why,
                   struct fl_error *err);
/* What stops this worker. */
void fl_ledger_error(struct fl_ledger *ledger, const struct fl_error *error);
