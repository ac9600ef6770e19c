/* stages.h: keeps afl-fuzz's own stages from costing runs, with no setting by the user. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* False under afl-fuzz, where a schedule without one of its steps nearly always has other cells. */
bool fl_stages_want_trimming(void);

/* Whether the tool is to run these bytes, given the mutator's last output. afl-fuzz's byte
 * mutations of a schedule are not worth a request. It asks about seeds, repeats and the entries of
 * other workers too, but runs those whatever the answer is. */
bool fl_stages_want_run(const struct fl_buffer *last_output, const void *bytes, size_t size);
