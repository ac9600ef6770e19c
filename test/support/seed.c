#include "test/support/seed.h"

#include <stdlib.h>

uint64_t test_seed(void) {
    const char *text = getenv("FL_SEED");
    return text ? strtoull(text, NULL, 0) : 1;
}
