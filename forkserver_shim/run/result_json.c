#include "run/result.h"

#include <inttypes.h>

static void set_counts(const struct fl_run_result *result, json_t *object) {
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"virtual_ms", (uint64_t)(result->counts.virtual_ns / FL_MS)},
        {"wall_ms", (uint64_t)(result->cost.wall_ns / FL_MS)},
        {"ops_ok", result->counts.ops_ok},
        {"ops_failed", result->counts.ops_failed},
        {"ops_unknown", result->counts.ops_unknown},
        {"faults_applied", result->counts.faults_applied},
        {"faults_skipped", result->counts.faults_skipped},
        {"triggers_unfired", result->counts.triggers_unfired},
        {"excused_exits", result->verdict.excused_exits},
        {"features", result->coverage.features.count},
        {"states", result->coverage.state_count},
        {"edges", result->coverage.edges.count},
        {"blocks", result->blocks.count},
        {"events", result->counts.events},
        {"syscalls", result->cost.sim.calls},
        {"stops", result->cost.sim.stops},
        {"traps", result->cost.sim.traps},
        {"switches", result->cost.sim.moves},
        {"revision", FL_SIM_REVISION},
    };
    for (size_t i = 0; i < FL_COUNT(counts); i++)
        json_object_set_new(object, counts[i].key, json_integer((json_int_t)counts[i].value));
    const struct fl_model_replay *model = &result->model;
    if (model->followed)
        json_object_set_new(object, "model",
                            json_pack("{sI sI sI sI}", "steps", (json_int_t)model->steps, "skipped",
                                      (json_int_t)model->skipped, "states",
                                      (json_int_t)model->states.count, "cpu_us",
                                      (json_int_t)(model->cpu_ns / FL_US)));
    json_object_set_new(object, "from_checkpoint", json_boolean(result->cost.from_checkpoint));
    json_object_set_new(object, "checkpoint_ms",
                        result->cost.from_checkpoint
                            ? json_integer(result->cost.checkpoint_ns / FL_MS)
                            : json_null());
    if (result->cost.sim.own_ns >= 0)
        json_object_set_new(object, "own_ms", json_integer(result->cost.sim.own_ns / FL_MS));
}

static json_t *text_array(const struct fl_names *texts) {
    json_t *array = json_array();
    FL_EACH (text, texts)
        json_array_append_new(array, json_string(*text));
    return array;
}

static void set_lists(const struct fl_run_result *result, json_t *object) {
    json_t *notes = json_array(), *assertions = json_array();
    FL_EACH (note, &result->account.notes) {
        json_array_append_new(notes, json_pack("{sI ss}", "ms", (json_int_t)(note->time_ns / FL_MS),
                                               "text", note->text));
        if (note->step_kind)
            json_object_set_new(
                json_array_get(notes, json_array_size(notes) - 1), "step",
                json_pack("{ss sI}", "kind", note->step_kind, "us", (json_int_t)note->step_us));
    }
    FL_EACH (assertion, &result->account.assertions) {
        json_array_append_new(
            assertions, json_pack("{ss ss sb sb}", "kind", assertion->kind, "name", assertion->name,
                                  "wanted", assertion->wanted, "reached", assertion->reached));
    }
    json_t *culprits = json_array();
    FL_EACH (event, &result->verdict.culprits)
        json_array_append_new(culprits, json_integer((json_int_t)*event));
    json_object_set_new(object, "culprits", culprits);
    if (result->verdict.culprits.count > 0)
        json_object_set_new(object, "culprit_ms", json_integer(result->verdict.culprit_ns / FL_MS));
    if (result->verdict.stack)
        json_object_set_new(object, "stack", json_string(result->verdict.stack));
    json_object_set_new(object, "caught", text_array(&result->verdict.caught));
    json_t *evidence = json_array();
    FL_EACH (each, &result->verdict.evidence)
        json_array_append_new(evidence, json_pack("{ss sb ss}", "claim", each->claim, "tested",
                                                  each->tested, "text", each->text));
    json_object_set_new(object, "evidence", evidence);
    json_object_set_new(object, "changes", text_array(&result->account.changes));
    if (result->verdict.outcome == FL_OUTCOME_FINDING || result->origin.count > 0)
        json_object_set_new(object, "origin", text_array(&result->origin));
    json_object_set_new(object, "cores", text_array(&result->account.cores));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "assertions", assertions);
    json_object_set_new(object, "suppressed", text_array(&result->account.suppressed));
    json_object_set_new(object, "unmodelled", text_array(&result->account.unmodelled));
    json_t *unexpected = result->account.unexpected_replies;
    json_object_set_new(object, "unexpected_replies",
                        unexpected ? json_copy(unexpected) : json_object());
}

json_t *fl_run_result_json(const struct fl_run_result *result) {
    const struct fl_run_verdict *verdict = &result->verdict;
    json_t *object =
        json_pack("{ss ss? ss so}", "verdict", fl_outcome_name(verdict->outcome), "signature",
                  verdict->signature[0] ? verdict->signature : NULL, "message", verdict->message,
                  "trace_hash", json_sprintf("%016" PRIx64, result->trace_hash));
    json_object_set_new(object, "short", json_boolean(verdict->is_short));
    set_counts(result, object);
    set_lists(result, object);
    return object;
}
