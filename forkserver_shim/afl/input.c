#include "afl/input.h"

#include "afl/bitmap.h"

#include <stdlib.h>
#include <string.h>

/* Tells a bad schedule from a bad target: a run without faults has to reach a verdict. */
static int check_target(struct fl_runner *runner, struct fl_error *err) {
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

static enum fl_input_effect reject(const struct fl_error *why, uint8_t *cells,
                                   struct fl_ledger *ledger, struct fl_error *err) {
    fl_bitmap_show_features(cells, NULL, 0);
    return ledger && fl_ledger_rejected(ledger, why->message, err) != 0 ? FL_INPUT_BROKEN
                                                                        : FL_INPUT_HARMLESS;
}

static enum fl_input_effect show(const struct fl_run_result *result, uint8_t *cells) {
    const char *pin = getenv(FL_PIN_VARIABLE);
    if (result->verdict.outcome == FL_OUTCOME_FINDING &&
        (!pin || !*pin || strcmp(pin, result->verdict.signature) == 0)) {
        fl_bitmap_show_signature(cells, result->verdict.signature);
        return FL_INPUT_CRASH;
    }
    /* A run that a watchdog cut short does not repeat, and AFL would ignore its cells for ever. */
    size_t count = result->verdict.outcome == FL_OUTCOME_PASS ? result->features.count : 0;
    fl_bitmap_show_features(cells, result->features.items, count);
    return FL_INPUT_HARMLESS;
}

static enum fl_input_effect run_schedule(struct fl_runner *runner, struct fl_schedule *schedule,
                                         uint8_t *cells, struct fl_ledger *ledger,
                                         struct fl_error *err) {
    struct fl_run_result result;
    struct fl_error why = {0};
    if (fl_runner_run(runner, schedule, NULL, &result, &why) != 0)
        return check_target(runner, err) != 0 ? FL_INPUT_BROKEN : reject(&why, cells, ledger, err);

    enum fl_input_effect effect = show(&result, cells);
    if (ledger) {
        const struct fl_tally *tally = fl_ledger_tally(ledger);
        bool in_doubt =
            result.verdict.outcome == FL_OUTCOME_INCONCLUSIVE && tally->passed + tally->failed == 0;
        if (fl_ledger_run(ledger, schedule, &result, err) != 0 ||
            (in_doubt && check_target(runner, err) != 0))
            effect = FL_INPUT_BROKEN;
    }
    fl_run_result_free(&result);
    return effect;
}

enum fl_input_effect fl_input_judge(struct fl_runner *runner, const struct fl_buffer *input,
                                    uint8_t *cells, struct fl_ledger *ledger,
                                    struct fl_error *err) {
    struct fl_schedule schedule = {0};
    struct fl_error why = {0};
    if (fl_schedule_parse(input->data, input->size, &schedule, &why) != 0)
        return reject(&why, cells, ledger, err);
    enum fl_input_effect effect = run_schedule(runner, &schedule, cells, ledger, err);
    fl_schedule_free(&schedule);
    return effect;
}
