/* input.h: what one input from AFL comes to. */
#ifndef FL_AFL_INPUT_H
#define FL_AFL_INPUT_H

#include "campaign/ledger.h"

/* When this variable holds a signature, no other counts as a crash. It is meant for afl-tmin. */
#define FL_PIN_VARIABLE "FAULTLINE_SIGNATURE"

enum fl_input_effect {
    FL_INPUT_HARMLESS,
    FL_INPUT_CRASH,
    FL_INPUT_BROKEN, /* No input can be judged, as `err` says. */
};

/* Runs the input if it is a schedule for the target, fills `cells`, and records the run in
 * `ledger` unless that is NULL. */
enum fl_input_effect fl_input_judge(struct fl_runner *runner, const struct fl_buffer *input,
                                    uint8_t *cells, struct fl_ledger *ledger, struct fl_error *err);

#endif
