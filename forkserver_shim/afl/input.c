#include "afl/input.h"

#include "base/json.h"
#include "campaign/confirm.h"
#include "oracle/signature.h"
#include "proto/wire.h"
#include "sim/deadline.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

int fl_input_check_target(struct fl_runner *runner, struct fl_error *err) {
    struct fl_run_result result;
    if (fl_runner_run(runner, NULL, NULL, &result, err) != 0)
        return -1;
    int status = 0;
    if (result.verdict.outcome == FL_OUTCOME_INCONCLUSIVE) {
        fl_error_set(err, "even a run without faults is inconclusive: %s", result.verdict.message);
        status = fl_error_hint(err, "fuzzing would test nothing; first make `faultline run` pass "
                                    "without a schedule");
    }
    fl_run_result_free(&result);
    return status;
}

static int note_rejection(const struct fl_input_context *context, const struct fl_error *why,
                          struct fl_error *err) {
    fl_cells_of_features(context->cells, NULL, 0);
    if (!context->ledger)
        return 0;
    if (fl_ledger_tally(context->ledger)->rejection)
        return fl_ledger_rejected(context->ledger, why->message, err);
    char *message = context->advice ? fl_format("%s\n%s", why->message, context->advice)
                                    : fl_strdup(why->message);
    int status = fl_ledger_rejected(context->ledger, message, err);
    free(message);
    return status == 0 ? fl_ledger_refresh(context->ledger, err) : -1;
}

static enum fl_input_effect reject(const struct fl_input_context *context,
                                   const struct fl_error *why, struct fl_error *err) {
    if (note_rejection(context, why, err) != 0)
        return FL_INPUT_BROKEN;
    return fl_explorer_count_run(context->explorer, err) == 0 ? FL_INPUT_HARMLESS : FL_INPUT_BROKEN;
}

static enum fl_input_effect show(const struct fl_run_result *result, struct fl_cells *cells) {
    const char *pin = getenv(FL_PIN_VARIABLE);
    if (result->verdict.outcome == FL_OUTCOME_FINDING &&
        (!pin || !*pin || fl_signature_covers(pin, result->verdict.signature))) {
        fl_cells_of_signature(cells, result->verdict.signature);
        return FL_INPUT_CRASH;
    }
    /* A run that a watchdog cut short does not repeat, and AFL would ignore its cells for ever. */
    size_t count = fl_verdict_is_clean(&result->verdict) ? result->coverage.features.count : 0;
    fl_cells_of_features(cells, result->coverage.features.items, count);
    return FL_INPUT_HARMLESS;
}

static void print_result(const struct fl_run_result *result) {
    struct fl_buffer text = {0};
    fl_json_append(&text, fl_run_result_json(result), 0);
    fputs(text.data, stdout);
    fflush(stdout);
    fl_buffer_free(&text);
}

/* A further run with a signature that is known is only counted, and not worth a boot. */
static bool may_be_saved(const struct fl_input_context *context,
                         const struct fl_run_result *result) {
    return context->ledger && result->verdict.outcome == FL_OUTCOME_FINDING &&
           (fl_ledger_may_keep(context->ledger, result) ||
            !fl_search_has_crash(context->search, result->verdict.signature));
}

/* Confirms a finding, shows AFL the run, and tells the cache, the search and the ledger. `bytes`
 * are those of `schedule`, which differ from AFL's `input` if the run was live. */
static enum fl_input_effect take_in(const struct fl_input_context *context,
                                    const struct fl_buffer *input, const struct fl_buffer *bytes,
                                    struct fl_schedule *schedule, struct fl_run_result *result,
                                    struct fl_error *err) {
    if (fl_deadline_has_halted())
        return FL_INPUT_LATE;
    bool differs = may_be_saved(context, result) &&
                   !fl_confirm(fl_ledger_manifest(context->ledger), bytes, result);
    enum fl_input_effect effect = show(result, context->cells);
    if (!context->ledger)
        return effect;
    enum fl_novelty novelty = fl_result_cache_note(context->cache, bytes, result, context->cells,
                                                   effect == FL_INPUT_CRASH);
    if (differs) {
        fl_result_cache_distrust(context->cache);
        novelty = FL_RUN_DIFFERENT;
    }
    struct fl_reached reached = {0};
    fl_search_note(context->search, input, result, &reached);
    int status = fl_ledger_run(context->ledger, schedule, result, &reached, novelty, err);
    free(reached.states.items);
    if (status == 0)
        status = fl_explorer_count_run(context->explorer, err);
    return status == 0 ? effect : FL_INPUT_BROKEN;
}

static enum fl_input_effect blame_input_or_target(const struct fl_input_context *context,
                                                  const struct fl_error *why,
                                                  struct fl_error *err) {
    return fl_input_check_target(context->runner, err) != 0 ? FL_INPUT_BROKEN
                                                            : reject(context, why, err);
}

static enum fl_input_effect run_schedule(const struct fl_input_context *context,
                                         const struct fl_buffer *input,
                                         struct fl_schedule *schedule, struct fl_error *err) {
    struct fl_run_result result;
    struct fl_error why = {0};
    if (fl_runner_run(context->runner, schedule, NULL, &result, &why) != 0)
        return blame_input_or_target(context, &why, err);
    if (context->prints_results)
        print_result(&result);
    enum fl_input_effect effect = take_in(context, input, input, schedule, &result, err);
    fl_run_result_free(&result);
    return effect;
}

/* The cache takes the run as that of the schedule which the agent wrote, so handing that to AFL
 * costs no second run. Its sample of repeats checks that the two agree. */
static enum fl_input_effect run_live(const struct fl_input_context *context,
                                     const struct fl_buffer *input,
                                     const struct fl_live_header *header, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    struct fl_run_result result;
    struct fl_buffer written = {0};
    struct fl_error why = {0};
    if (fl_schedule_parse(input->data + sizeof *header, input->size - sizeof *header, &schedule,
                          &why) != 0)
        return reject(context, &why, err);
    int status = fl_search_run_live(context->search, context->runner, header, &schedule, &result,
                                    &written, &why);
    fl_schedule_free(&schedule);
    if (status == 0 && context->prints_results)
        print_result(&result);
    enum fl_input_effect effect;
    if (status != 0)
        effect = blame_input_or_target(context, &why, err);
    else if (fl_schedule_parse(written.data, written.size, &schedule, &why) != 0)
        effect =
            reject(context, &(struct fl_error){.message = "a live run wrote no schedule"}, err);
    else
        effect = take_in(context, input, &written, &schedule, &result, err);
    if (status == 0)
        fl_run_result_free(&result);
    fl_schedule_free(&schedule);
    fl_buffer_free(&written);
    fl_cells_of_features(context->cells, NULL, 0);
    return effect == FL_INPUT_CRASH ? FL_INPUT_HARMLESS : effect;
}

/* A new configuration without faults. If that cannot be judged, nor could its other runs. */
static enum fl_input_effect run_trial(const struct fl_input_context *context,
                                      const struct fl_buffer *input, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    struct fl_run_result result;
    struct fl_error why = {0};
    bool ran = fl_schedule_parse(input->data, input->size, &schedule, &why) == 0 &&
               fl_runner_run(context->runner, &schedule, NULL, &result, &why) == 0;
    if (ran && context->prints_results)
        print_result(&result);
    fl_cells_of_features(context->cells, NULL, 0);
    enum fl_input_effect effect = FL_INPUT_HARMLESS;
    const char *problem = ran ? NULL : why.message;
    if (ran && result.verdict.outcome == FL_OUTCOME_INCONCLUSIVE)
        problem = result.verdict.message;
    if (fl_explorer_end_trial(context->explorer, &schedule, problem, err) != 0)
        effect = FL_INPUT_BROKEN;
    else if (ran && !problem)
        effect = take_in(context, input, input, &schedule, &result, err);
    if (ran)
        fl_run_result_free(&result);
    fl_schedule_free(&schedule);
    return effect;
}

/* The wire form is only checked for damage here, as the run has to decode it anyway. */
static int check_form(const struct fl_buffer *input, struct fl_error *why) {
    if (fl_wire_is_intact(input->data, input->size))
        return 0;
    struct fl_schedule schedule = {0};
    int status = fl_schedule_parse(input->data, input->size, &schedule, why);
    fl_schedule_free(&schedule);
    return status;
}

enum fl_input_task fl_input_screen(const struct fl_input_context *context,
                                   const struct fl_buffer *input, enum fl_input_effect *effect,
                                   struct fl_error *err) {
    struct fl_live_header header;
    if (context->search && fl_live_detect(input->data, input->size, &header))
        return FL_TASK_RUN;
    if (fl_explorer_begin_trial(context->explorer, input))
        return FL_TASK_TRIAL;
    bool crash = false;
    enum fl_cache_lookup lookup =
        context->cache ? fl_result_cache_look_up(context->cache, input, context->cells, &crash)
                       : FL_CACHE_MISS;
    if (lookup == FL_CACHE_VERIFY)
        return FL_TASK_REPEAT;
    struct fl_error why = {0};
    if (lookup == FL_CACHE_HIT) {
        *effect = crash ? FL_INPUT_CRASH : FL_INPUT_HARMLESS;
        if (fl_ledger_cached(context->ledger, err) != 0)
            *effect = FL_INPUT_BROKEN;
    } else if (check_form(input, &why) != 0) {
        *effect = note_rejection(context, &why, err) == 0 ? FL_INPUT_HARMLESS : FL_INPUT_BROKEN;
    } else {
        return FL_TASK_RUN;
    }
    return FL_TASK_NONE;
}

enum fl_input_effect fl_input_judge(const struct fl_input_context *context,
                                    const struct fl_buffer *input, enum fl_input_task task,
                                    struct fl_error *err) {
    struct fl_live_header header;
    if (context->search && fl_live_detect(input->data, input->size, &header))
        return run_live(context, input, &header, err);
    if (task == FL_TASK_TRIAL)
        return run_trial(context, input, err);
    /* Runs from one checkpoint agree even if no two boots do, and findings are replayed cold. */
    if (task == FL_TASK_REPEAT)
        fl_runner_start_cold(context->runner);
    struct fl_schedule schedule = {0};
    struct fl_error why = {0};
    if (fl_schedule_parse(input->data, input->size, &schedule, &why) != 0)
        return reject(context, &why, err);
    enum fl_input_effect effect = run_schedule(context, input, &schedule, err);
    fl_schedule_free(&schedule);
    return effect;
}

static uint64_t hash_on(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, hash);
}

uint64_t fl_input_scope(const struct fl_target *target, const struct fl_runner_options *options) {
    uint64_t hash = hash_on(hash_on(0, target->path), options->guide);
    for (size_t i = 0; i < options->setting_count; i++)
        hash = hash_on(hash, options->settings[i]);
    return hash_on(hash, getenv(FL_PIN_VARIABLE));
}
