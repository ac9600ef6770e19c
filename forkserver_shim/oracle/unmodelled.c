#include "oracle/unmodelled.h"

#include "oracle/evidence.h"

#include <stdlib.h>
#include <string.h>

#define SEQUEL                                                                        \
    FL_SECOND /* A node that gives up so soon after an error may have done so for it. \
               */

void fl_unmodelled_note(struct fl_refused_calls *calls, const struct fl_scene *scene, int machine,
                        const char *name) {
    if (machine >= (int)scene->target->nodes.count ||
        fl_nemesis_counts(scene->nemesis).applied == 0)
        return;
    struct fl_refused_call call = {.name = name, .node = machine, .time = fl_sim_now(scene->sim)};
    fl_timeline_events(scene->timeline, &call.event);
    FL_PUSH(calls, call);
}

/* A crash by a signal stays, since handlers that report one make odd calls of their own. */
static bool may_have_caused(const struct fl_refused_call *call, const struct fl_scene *scene) {
    const struct fl_run_verdict *verdict = &scene->findings.verdict;
    if (fl_class_matches("recovery", verdict->signature))
        return true;
    if (verdict->culprits.count == 0 || verdict->culprits.items[0] < call->event ||
        (strstr(verdict->signature, "crash:") && !strstr(verdict->signature, "crash:SIGABRT")))
        return false;
    size_t count;
    const struct fl_event *first =
        &fl_timeline_events(scene->timeline, &count)[verdict->culprits.items[0]];
    return first->machine == call->node && first->time - call->time <= SEQUEL &&
           (first->kind == FL_EVENT_EXIT || first->kind == FL_EVENT_LOG) &&
           !fl_class_matches("invariant", verdict->signature);
}

void fl_unmodelled_judge(const struct fl_refused_calls *calls, struct fl_scene *scene) {
    FL_EACH (call, calls) {
        char *words = fl_format("After a fault, %s met a call that is not modelled, and so did not "
                                "go on as it would on Linux: %s, %s.",
                                scene->target->nodes.items[call->node].name, call->name,
                                fl_scene_moment(scene, call->time).text);
        if (fl_findings_any(&scene->findings) && may_have_caused(call, scene))
            fl_evidence_overrule(&scene->findings, words);
        else
            fl_evidence_lacking(&scene->findings, "simulation", "%s", words);
        free(words);
    }
}
