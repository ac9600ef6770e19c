/* comparison.c: asks the nodes for their states until they agree. */
#include "workload/driver.h"

#include <stdlib.h>
#include <string.h>

size_t fl_workload_agreeing(const struct fl_workload *workload, const char **state) {
    size_t most = 0;
    *state = NULL;
    for (size_t i = 0; i < workload->sides; i++) {
        const char *own = workload->callers[i].state;
        size_t count = 0;
        for (size_t j = i; own && j < workload->sides; j++)
            count += workload->callers[j].state && strcmp(workload->callers[j].state, own) == 0;
        if (count > most) {
            most = count;
            *state = own;
        }
    }
    return most;
}

const char *fl_workload_state(const struct fl_workload *workload, int node) {
    for (size_t i = 0; i < workload->sides; i++)
        if (workload->callers[i].node == node)
            return workload->callers[i].state;
    return NULL;
}

static bool states_agree(const struct fl_workload *workload) {
    const char *common = NULL;
    if (fl_workload_agreeing(workload, &common) < FL_MIN(workload->sides, 2u))
        return false;
    for (size_t i = 0; i < workload->sides; i++) {
        const struct fl_caller *caller = &workload->callers[i];
        if (fl_workload_compares(workload, caller->node) &&
            (!caller->state || !common || strcmp(caller->state, common) != 0))
            return false;
    }
    return true;
}

/* A node that may have been removed cannot be blamed for its state, but can bear out another's. */
static bool is_asked(const struct fl_caller *caller) {
    const struct fl_workload *workload = caller->workload;
    size_t bound = 0;
    for (size_t i = 0; i < workload->sides; i++)
        bound += fl_workload_compares(workload, workload->callers[i].node);
    return fl_caller_acts_for_node(caller) &&
           (bound < 2 || fl_workload_compares(workload, caller->node));
}

void fl_comparison_begin(struct fl_workload *workload) {
    for (size_t i = 0; i < workload->sides; i++) {
        free(workload->callers[i].state);
        workload->callers[i].state = NULL;
    }
}

void fl_comparison_resume(struct fl_caller *caller) {
    if (is_asked(caller))
        fl_phase_ask(caller, json_pack("{ss}", "f", "state"), FL_UNRECORDED);
}

void fl_comparison_answered(struct fl_caller *caller, const struct fl_reply *reply) {
    free(caller->state);
    caller->state = reply->outcome != FL_OP_OK
                        ? NULL
                        : json_dumps(reply->value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS);
    if (states_agree(caller->workload))
        fl_phase_finish(caller->workload);
    else
        fl_phase_retry(caller);
}
