#include "mutator/stages.h"

#include "proto/exchange/shared_state.h"

#include <stdlib.h>
#include <string.h>

static bool is_under_afl_fuzz(void) {
    return getenv(FL_WORKER_VARIABLE) != NULL;
}

bool fl_stages_want_trimming(void) {
    return !is_under_afl_fuzz();
}

bool fl_stages_want_run(const struct fl_buffer *last_output, const void *bytes, size_t size) {
    if (size > 0 && size == last_output->size && memcmp(bytes, last_output->data, size) == 0)
        return true;
    /* With this variable, the bytes can only be from a further mutator of the user's. */
    return !is_under_afl_fuzz() || getenv("AFL_CUSTOM_MUTATOR_ONLY");
}
