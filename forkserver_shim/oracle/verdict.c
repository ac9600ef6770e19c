#include "oracle/verdict.h"

#include <stdlib.h>

const char *fl_outcome_name(enum fl_outcome outcome) {
    static const char *const names[] = {
        [FL_OUTCOME_PASS] = "pass",
        [FL_OUTCOME_FINDING] = "finding",
        [FL_OUTCOME_INCONCLUSIVE] = "inconclusive",
    };
    return names[outcome];
}

void fl_verdict_free(struct fl_run_verdict *verdict) {
    FL_EACH (evidence, &verdict->evidence) {
        free(evidence->claim);
        free(evidence->text);
    }
    free(verdict->evidence.items);
    free(verdict->culprits.items);
    free(verdict->stack);
    fl_names_free(&verdict->caught);
    free(verdict->message);
}
