#include "oracle/verdict.h"

const char *fl_outcome_name(enum fl_outcome outcome) {
    static const char *const names[] = {
        [FL_OUTCOME_PASS] = "pass",
        [FL_OUTCOME_FINDING] = "finding",
        [FL_OUTCOME_INCONCLUSIVE] = "inconclusive",
    };
    return names[outcome];
}
