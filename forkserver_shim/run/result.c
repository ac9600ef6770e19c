/* result.c: turns a session that has played into a result. */
#include "run/result.h"

#include "run/origin.h"
#include "run/session.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static struct fl_run_counts count(const struct fl_session *session) {
    const struct fl_record *record = &session->record;
    struct fl_nemesis_counts steps = fl_nemesis_counts(record->nemesis);
    size_t events;
    fl_timeline_events(record->timeline, &events);
    struct fl_run_counts counts = {
        .virtual_ns = record->ready ? fl_sim_now(record->sim) - record->origin : 0,
        .healed_ns = session->recovery.healed ? session->recovery.healed - record->origin : -1,
        .events = events,
        .faults_applied = steps.applied + steps.varied,
        .faults_skipped = steps.skipped + steps.refused + steps.unfired,
        .triggers_unfired = steps.unfired,
        .last_delivery_us = steps.last_delivery_us,
    };
    memcpy(counts.applied, session->applied, sizeof counts.applied);
    FL_EACH (op, &fl_workload_history(record->workload)->ops) {
        counts.ops_ok += op->outcome == FL_OP_OK;
        counts.ops_failed += op->outcome == FL_OP_FAIL;
        counts.ops_unknown += op->outcome == FL_OP_INFO;
    }
    return counts;
}

void fl_session_measure(struct fl_session *session, struct fl_run_result *result) {
    const struct fl_record *record = &session->record;
    uint64_t hashes[] = {fl_timeline_hash(record->timeline),
                         fl_history_hash(fl_workload_history(record->workload)),
                         session->channel_hash};
    result->trace_hash = XXH3_64bits(hashes, sizeof hashes);
    result->counts = count(session);
    result->account.unexpected_replies =
        json_copy(fl_workload_answers(record->workload)->unexpected_counts);
    result->cost.sim = fl_sim_statistics(record->sim);
    fl_edges_finish(session->edges);
    if (session->blocks) {
        FL_EACH (hit, fl_blocks_hits(session->blocks))
            FL_PUSH(&result->blocks, hit->feature);
        result->block_cache = fl_blocks_cache(session->blocks);
    }
    /* A user's checker speaks only once the simulation is over, and may yet make this a finding. */
    if (fl_findings_any(&record->findings) || session->source.schedule->origin.count > 0 ||
        record->target->oracles.checker)
        fl_origin_describe(record->target, record->sim, &result->origin);
}

#define MOVE_ITEMS(to, from)    \
    do {                        \
        FL_EACH (item, from) {  \
            FL_PUSH(to, *item); \
        }                       \
        (from)->count = 0;      \
    } while (0)

static void take_account(struct fl_session *session, struct fl_run_account *account) {
    struct fl_record *record = &session->record;
    if (session->stop_ns >= 0 && !session->stopped)
        fl_record_note(record, "the run ended before the time to stop");
    MOVE_ITEMS(&account->cores, &session->kept.core_commands);
    MOVE_ITEMS(&account->notes, &record->notes);
    MOVE_ITEMS(&account->suppressed, &record->findings.suppressed);
    MOVE_ITEMS(&account->unmodelled, &session->unmodelled);
    MOVE_ITEMS(&account->assertions, &session->assertions.seen);
    for (size_t i = 0; i < record->target->oracles.invariants.count; i++)
        FL_PUSH(&account->assertions, fl_invariants_status(session->invariants, i));
}

void fl_session_hand_over(struct fl_session *session, struct fl_run_result *result) {
    struct fl_record *record = &session->record;
    const struct fl_schedule *schedule = session->source.schedule;
    result->verdict = record->findings.verdict;
    record->findings.verdict = (struct fl_run_verdict){0};
    result->model = session->model;
    session->model = (struct fl_model_replay){0};
    take_account(session, &result->account);
    if (result->origin.count > 0 && !session->stopped)
        fl_origin_add_trace(session->source.written, &session->run_settings, result->trace_hash,
                            &result->origin);
    fl_changes_find(record->target, schedule, &result->origin, &result->account.changes);
}

void fl_run_result_free(struct fl_run_result *result) {
    struct fl_run_account *account = &result->account;
    FL_EACH (note, &account->notes)
        free(note->text);
    free(account->notes.items);
    FL_EACH (assertion, &account->assertions)
        free(assertion->name);
    free(account->assertions.items);
    fl_names_free(&account->suppressed);
    fl_names_free(&account->unmodelled);
    json_decref(account->unexpected_replies);
    fl_names_free(&account->changes);
    fl_names_free(&account->cores);
    fl_names_free(&result->origin);
    fl_verdict_free(&result->verdict);
    fl_model_replay_free(&result->model);
    fl_coverage_free(&result->coverage);
    free(result->blocks.items);
}
