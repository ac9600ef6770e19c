/* search.h: what the shim of one afl-fuzz remembers between runs, and tells the mutator.
 * All of it is in files, so a forked child may use its parent's, and a restart loses nothing. */
#pragma once

#include "proto/exchange/shared_state.h"
#include "run/run.h"

struct fl_search;

/* Unless `resuming`, it forgets what this worker has learnt. Returns NULL on error. */
struct fl_search *fl_search_open(const char *worker_folder, struct fl_runner *runner, bool resuming,
                                 struct fl_error *err);
/* Accepts NULL. */
void fl_search_close(struct fl_search *search);
/* Call it before each fork. */
void fl_search_refresh(struct fl_search *search);

/* What the mutator has said of the inputs to come. All zeroes for NULL, or for another's input. */
struct fl_forecast fl_search_forecast(const struct fl_search *search,
                                      const struct fl_buffer *input);

/* As fl_runner_run, for an input that asks for a live run: the agent goes on from `prefix` with
 * what has been learnt so far. Appends to `written` the wire form of a schedule that gives the same
 * run, unless that is too large. A process may make one such run. */
int fl_search_run_live(struct fl_search *search, struct fl_runner *runner,
                       const struct fl_live_header *header, const struct fl_schedule *prefix,
                       struct fl_run_result *result, struct fl_buffer *written,
                       struct fl_error *err);

/* False if AFL may yet save a file in crashes/ for a run with that signature. */
bool fl_search_has_crash(const struct fl_search *search, const char *signature);

/* Where a run has been, as the whole campaign sees it. All zeroes is empty; free `states.items`. */
struct fl_reached {
    struct fl_features states;
    uint64_t new_model_states; /* To this worker. */
};

/* Takes in the run of AFL's `input`, and fills the empty `reached`. If the run was live, learns
 * from it, and hands its schedule to the mutator if that showed anything new. */
void fl_search_note(struct fl_search *search, const struct fl_buffer *input,
                    const struct fl_run_result *result, struct fl_reached *reached);
