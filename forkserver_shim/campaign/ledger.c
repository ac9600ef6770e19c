#include "campaign/ledger.h"

#include "base/file.h"
#include "base/json.h"
#include "campaign/configurations.h"
#include "code/block_cache.h"
#include "oracle/evidence.h"
#include "proto/wire.h"
#include "sim/sim.h"
#include "triage/fault_class.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { FILE_NAME_WORDS_MAX = 60, REASON_BYTES_MAX = 120 };
/* Of one signature: in all, and with the same stack and no other classes of fault than a run has.
 */
enum { CANDIDATES_MAX = 48, CANDIDATES_ALIKE_MAX = 6 };

struct fl_ledger {
    char *path;
    int fd;
    struct fl_tally *tally;
    struct fl_manifest manifest;
    json_t *runs_at_start; /* For each signature. */
};

static int cannot_write(const struct fl_ledger *ledger, struct fl_error *err) {
    fl_error_set(err, "cannot write '%s': %s", ledger->path, strerror(errno));
    return fl_error_hint(err, "make room on that disk, and resume the campaign");
}

struct fl_ledger *fl_ledger_open(const char *worker_folder, struct fl_error *err) {
    struct fl_ledger *ledger = fl_alloc(sizeof *ledger);
    char *copy = fl_strdup(worker_folder);
    ledger->tally = fl_tally_create(dirname(copy));
    free(copy);
    ledger->runs_at_start = json_object();
    ledger->path = fl_format("%s/" FL_LEDGER_NAME, worker_folder);
    ledger->fd = open(ledger->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (ledger->fd >= 0)
        return ledger;
    cannot_write(ledger, err);
    fl_ledger_close(ledger);
    return NULL;
}

void fl_ledger_close(struct fl_ledger *ledger) {
    if (!ledger)
        return;
    if (ledger->fd >= 0)
        close(ledger->fd);
    fl_manifest_free(&ledger->manifest);
    fl_tally_destroy(ledger->tally);
    json_decref(ledger->runs_at_start);
    free(ledger->path);
    free(ledger);
}

int fl_ledger_refresh(struct fl_ledger *ledger, struct fl_error *err) {
    return fl_tally_refresh(ledger->tally, err);
}

const struct fl_tally *fl_ledger_tally(const struct fl_ledger *ledger) {
    return ledger->tally;
}

const struct fl_manifest *fl_ledger_manifest(const struct fl_ledger *ledger) {
    return &ledger->manifest;
}

/* Gives up the reference to `line`. */
static int append(struct fl_ledger *ledger, json_t *line, struct fl_error *err) {
    struct fl_buffer text = {0};
    /* A full disk may have cut the last line short, and this one must not join it. */
    char last = '\n';
    off_t size = lseek(ledger->fd, 0, SEEK_END);
    if (size > 0 && pread(ledger->fd, &last, 1, size - 1) == 1 && last != '\n')
        fl_buffer_append(&text, "\n", 1);
    json_object_set_new(line, "time", json_integer(time(NULL)));
    fl_json_append(&text, line, 0);
    errno = ENOSPC; /* A short write sets none. */
    bool written = write(ledger->fd, text.data, text.size) == (ssize_t)text.size;
    int status = written ? 0 : cannot_write(ledger, err);
    fl_buffer_free(&text);
    return status;
}

int fl_ledger_begin(struct fl_ledger *ledger, const struct fl_target *target,
                    const struct fl_runner_options *options, bool resuming, struct fl_error *err) {
    const char *folder = ledger->tally->folder;
    bool known = resuming && fl_manifest_exists(folder);
    if (known && fl_manifest_read(&ledger->manifest, folder, err) != 0)
        return -1;
    fl_manifest_free(&ledger->manifest);
    fl_manifest_describe(&ledger->manifest, target, options);
    if (!known && fl_manifest_write(&ledger->manifest, folder, err) != 0)
        return -1;
    if (!resuming && ftruncate(ledger->fd, 0) != 0)
        return cannot_write(ledger, err);
    if (fl_ledger_refresh(ledger, err) != 0)
        return -1;
    FL_EACH (group, &ledger->tally->findings)
        json_object_set_new(ledger->runs_at_start, group->key,
                            json_integer((json_int_t)group->count));
    return append(ledger, json_pack("{s:b, s:i}", "start", true, "revision", FL_SIM_REVISION), err);
}

/* Those of the command line win, as they did in the run. */
static void add_settings(struct fl_schedule *schedule, const struct fl_names *settings) {
    struct fl_names merged = {0};
    FL_EACH (own, &schedule->settings) {
        bool overridden = false;
        FL_EACH (setting, settings)
            overridden |= fl_settings_share_key(*setting, *own);
        if (!overridden)
            fl_names_add(&merged, *own);
    }
    fl_names_add_all(&merged, settings);
    fl_names_free(&schedule->settings);
    schedule->settings = merged;
}

/* "findings/crash-SIGSEGV-in-f-0123abcd": safe in any shell, and different for different bytes. */
static char *kept_name(const char *subfolder, const char *key, const struct fl_buffer *bytes) {
    struct fl_buffer name = {0};
    fl_buffer_printf(&name, "%s/", subfolder);
    for (size_t i = 0; i < FILE_NAME_WORDS_MAX && key[i]; i++) {
        if (isalnum((unsigned char)key[i]))
            fl_buffer_append(&name, &key[i], 1);
        else if (isalnum((unsigned char)name.data[name.size - 1]))
            fl_buffer_append(&name, "-", 1);
    }
    fl_buffer_printf(&name, "%s%08x", isalnum((unsigned char)name.data[name.size - 1]) ? "-" : "",
                     (unsigned)XXH3_64bits(bytes->data, bytes->size));
    return fl_buffer_take(&name);
}

/* Returns the path within the campaign, or NULL on error. The caller frees it. */
static char *save(const struct fl_ledger *ledger, const char *subfolder, const char *key,
                  struct fl_schedule *schedule, struct fl_error *err) {
    add_settings(schedule, &ledger->manifest.settings);
    struct fl_buffer bytes = {0};
    if (fl_wire_encode(schedule, &bytes, err) != 0) {
        fl_buffer_free(&bytes);
        fl_error_wrap(err, "cannot keep the schedule of '%s'", key);
        return NULL;
    }
    char *name = kept_name(subfolder, key, &bytes);
    char *folder = fl_format("%s/%s", ledger->tally->folder, subfolder);
    char *path = fl_format("%s/%s", ledger->tally->folder, name);
    if (fl_folder_create(folder, err) != 0 ||
        fl_file_write(path, bytes.data, bytes.size, err) != 0) {
        free(name);
        name = NULL;
    }
    free(path);
    free(folder);
    fl_buffer_free(&bytes);
    return name;
}

static void stamp(struct fl_schedule *schedule, const struct fl_run_verdict *verdict) {
    free(schedule->signature);
    schedule->signature = verdict->signature[0] ? fl_strdup(verdict->signature) : NULL;
    schedule->revision = FL_SIM_REVISION;
}

/* Saves the first schedule of a group, and says in `line` where it is. */
static int keep(struct fl_ledger *ledger, const char *subfolder, const char *key,
                struct fl_schedule *schedule, const struct fl_run_verdict *verdict, json_t *line,
                struct fl_error *err) {
    stamp(schedule, verdict);
    char *name = save(ledger, subfolder, key, schedule, err);
    if (!name)
        return -1;
    json_object_update_new(line, json_pack("{s:I, s:s, s:o, s:i}", "run",
                                           (json_int_t)ledger->tally->runs + 1, "schedule", name,
                                           "message", fl_json_string(verdict->message), "revision",
                                           FL_SIM_REVISION));
    free(name);
    return 0;
}

/* A run with fewer classes of fault than those before it has the best chance of another cause. The
 * first since a start is kept in any case, as it may be of a bug that has come back. */
static bool is_candidate(const struct fl_ledger *ledger, const struct fl_group *group,
                         const struct fl_run_result *result, enum fl_novelty novelty) {
    json_int_t before = json_integer_value(json_object_get(ledger->runs_at_start, group->key));
    if (group->count == (uint64_t)before)
        return true;
    unsigned classes = 0, alike = 0;
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++)
        classes |= result->counts.applied[kind] > 0 ? fl_classes_of_kind(kind) : 0;
    const char *stack = result->verdict.stack ? result->verdict.stack : "";
    FL_EACH (candidate, &group->candidates)
        alike += (candidate->classes & ~classes) == 0 && strcmp(candidate->stack, stack) == 0;
    return novelty == FL_RUN_NEW &&
           (alike == 0 ||
            (alike < CANDIDATES_ALIKE_MAX && group->candidates.count < CANDIDATES_MAX)) &&
           group->candidates.count < 2 * (size_t)CANDIDATES_MAX;
}

bool fl_ledger_may_keep(const struct fl_ledger *ledger, const struct fl_run_result *result) {
    const struct fl_group *known =
        fl_groups_find(&ledger->tally->findings, result->verdict.signature);
    return !known || !known->first_run || is_candidate(ledger, known, result, FL_RUN_NEW);
}

static int note_failure(const struct fl_ledger *ledger, struct fl_schedule *schedule,
                        const struct fl_run_verdict *verdict, json_t *line, struct fl_error *err) {
    stamp(schedule, verdict);
    char *name = save(ledger, "failures", verdict->signature, schedule, err);
    if (!name)
        return -1;
    json_object_set_new(
        line, "failure",
        json_pack("{s:s, s:o}", "schedule", name, "message", fl_json_string(verdict->message)));
    free(name);
    return 0;
}

static int note_finding(struct fl_ledger *ledger, struct fl_schedule *schedule,
                        const struct fl_run_result *result, enum fl_novelty novelty, json_t *line,
                        struct fl_error *err) {
    const struct fl_run_verdict *verdict = &result->verdict;
    const struct fl_group *known = fl_groups_find(&ledger->tally->findings, verdict->signature);
    json_object_set_new(line, "signature", fl_json_string(verdict->signature));
    const char *keeps_all = getenv(FL_KEEP_FAILURES_VARIABLE);
    if (keeps_all && strcmp(keeps_all, "1") == 0 &&
        note_failure(ledger, schedule, verdict, line, err) != 0)
        return -1;
    if (!known || !known->first_run)
        return keep(ledger, FL_FINDINGS_FOLDER, verdict->signature, schedule, verdict, line, err);
    if (!is_candidate(ledger, known, result, novelty))
        return 0;
    stamp(schedule, verdict);
    char *name = save(ledger, FL_CANDIDATES_FOLDER, verdict->signature, schedule, err);
    if (!name)
        return -1;
    json_object_set_new(line, "candidate",
                        json_pack("{s:I, s:s, s:s*}", "run", (json_int_t)ledger->tally->runs + 1,
                                  "schedule", name, "stack", verdict->stack));
    free(name);
    return 0;
}

static int note_novelty(struct fl_ledger *ledger, struct fl_schedule *schedule,
                        enum fl_novelty novelty, json_t *line, struct fl_error *err) {
    if (novelty == FL_RUN_NEW)
        json_object_set_new(line, "new", json_true());
    if (novelty == FL_RUN_SAME || novelty == FL_RUN_DIFFERENT)
        json_object_set_new(line, "same", json_boolean(novelty == FL_RUN_SAME));
    if (novelty != FL_RUN_DIFFERENT || ledger->tally->unstable)
        return 0;
    char *name = save(ledger, "unstable", "differs", schedule, err);
    if (!name)
        return -1;
    json_object_set_new(line, "unstable", json_string(name));
    free(name);
    return 0;
}

/* The message's first line with N for each number, so that like runs fall together. */
static json_t *reason_of(const char *message) {
    struct fl_buffer reason = {0};
    fl_buffer_append(&reason, "", 0);
    for (const char *at = message; *at && *at != '\n' && reason.size < REASON_BYTES_MAX; at++) {
        if (!isdigit((unsigned char)*at))
            fl_buffer_append(&reason, at, 1);
        else if (!isdigit((unsigned char)at[1]))
            fl_buffer_append(&reason, "N", 1);
    }
    json_t *string = fl_json_string(reason.data);
    fl_buffer_free(&reason);
    return string;
}

static int note_verdict(struct fl_ledger *ledger, struct fl_schedule *schedule,
                        const struct fl_run_result *result, enum fl_novelty novelty, json_t *line,
                        struct fl_error *err) {
    const struct fl_tally *tally = ledger->tally;
    const struct fl_run_verdict *verdict = &result->verdict;
    json_object_set_new(line, "verdict", json_string(fl_outcome_name(verdict->outcome)));
    if (verdict->is_short)
        json_object_set_new(line, "short", json_true());
    if (verdict->unconfirmed)
        json_object_set_new(line, "unconfirmed", json_true());
    if (fl_verdict_is_clean(verdict))
        return 0;
    if (verdict->outcome == FL_OUTCOME_FINDING)
        return note_finding(ledger, schedule, result, novelty, line, err);
    json_t *reason = reason_of(verdict->message);
    bool known = fl_groups_find(&tally->doubts, fl_json_text(reason));
    int status = 0;
    if (known || tally->doubts.count < FL_TALLY_DOUBTS_MAX) {
        json_object_set(line, "reason", reason);
        if (!known)
            status = keep(ledger, verdict->unconfirmed ? "unstable" : "inconclusive",
                          fl_json_text(reason), schedule, verdict, line, err);
    }
    json_decref(reason);
    return status;
}

/* Sets line[map][name], unless the tally has it. Gives up the reference to `value`. */
static void note_name(json_t *line, const char *map, const json_t *known, const char *name,
                      json_t *value) {
    if (!json_object_get(known, name)) {
        if (!json_object_get(line, map))
            json_object_set_new(line, map, json_object());
        json_object_set(json_object_get(line, map), name, value);
    }
    json_decref(value);
}

static void note_blocks(const struct fl_tally *tally, const struct fl_features *reached,
                        json_t *line) {
    json_t *blocks = json_array();
    FL_EACH (block, reached) {
        if (!fl_table_get(&tally->blocks, *block))
            json_array_append_new(blocks, json_sprintf("%" PRIx64, *block));
    }
    if (json_array_size(blocks) > 0)
        json_object_set(line, "blocks", blocks);
    json_decref(blocks);
}

static void note_news(const struct fl_tally *tally, const struct fl_run_result *result,
                      const struct fl_reached *reached, json_t *line) {
    json_t *states = json_array();
    FL_EACH (state, &reached->states) {
        if (!fl_tally_has_state(tally, *state))
            json_array_append_new(states, json_sprintf("%" PRIx64, *state));
    }
    if (json_array_size(states) > 0)
        json_object_set(line, "states", states);
    json_decref(states);
    if (reached->new_model_states > 0)
        json_object_set_new(line, "model_states",
                            json_integer((json_int_t)reached->new_model_states));
    if (result->model.skipped > 0)
        json_object_set_new(line, "model_skipped", json_integer((json_int_t)result->model.skipped));
    FL_EACH (assertion, &result->account.assertions) {
        if (assertion->wanted)
            note_name(line, "wanted", tally->wanted, assertion->name, json_string(assertion->kind));
        if (assertion->wanted && assertion->reached)
            note_name(line, "reached", tally->reached, assertion->name, json_true());
    }
    FL_EACH (signature, &result->account.suppressed)
        note_name(line, "suppressed", tally->suppressed, *signature, json_true());
    FL_EACH (signature, &result->verdict.caught)
        note_name(line, "caught", tally->caught, *signature, json_true());
    FL_EACH (edge, &result->coverage.edges) {
        char name[sizeof "0123456789abcdef"];
        snprintf(name, sizeof name, "%" PRIx64, *edge);
        note_name(line, "edges", tally->edges, name, json_true());
    }
    note_blocks(tally, &result->blocks, line);
    FL_EACH (call, &result->account.unmodelled)
        note_name(line, "unmodelled", tally->unmodelled, *call, json_true());
    if (result->account.unexpected_replies)
        json_object_set(line, "unexpected_replies", result->account.unexpected_replies);
}

static void note_claims(const struct fl_tally *tally, const struct fl_run_verdict *verdict,
                        json_t *line) {
    FL_EACH (evidence, &verdict->evidence) {
        if (!fl_claim_is_occasional(evidence->claim) ||
            json_object_get(tally->tested, evidence->claim))
            continue;
        if (evidence->tested)
            note_name(line, "tested", NULL, evidence->claim, json_true());
        else
            note_name(line, "untested", NULL, evidence->claim, json_string(evidence->text));
    }
}

/* For each kind of fault in the schedule, how many of its steps took effect. */
static json_t *faults_of(const struct fl_schedule *schedule, const struct fl_run_result *result) {
    json_t *faults = json_object();
    FL_EACH (step, &schedule->steps) {
        if (fl_kind_is_fault(step->kind))
            json_object_set_new(faults, fl_kind_info(step->kind)->name,
                                json_integer(result->counts.applied[step->kind]));
    }
    return faults;
}

static void note_configuration(const struct fl_ledger *ledger, const struct fl_names *settings,
                               json_t *line) {
    json_t *values = fl_configurations_select(ledger->tally->configurations, settings);
    if (json_object_size(values) > 0)
        json_object_set(line, "configuration", values);
    json_decref(values);
}

static int save_block_maps(const struct fl_ledger *ledger, struct fl_block_cache *cache,
                           struct fl_error *err) {
    if (!cache)
        return 0;
    char *folder = fl_format("%s/" FL_BLOCK_MAPS_FOLDER, ledger->tally->folder);
    int status = fl_block_cache_save(cache, folder, err);
    free(folder);
    return status;
}

int fl_ledger_run(struct fl_ledger *ledger, struct fl_schedule *schedule,
                  const struct fl_run_result *result, const struct fl_reached *reached,
                  enum fl_novelty novelty, struct fl_error *err) {
    json_t *line = json_object();
    fl_names_free(&schedule->origin);
    fl_names_add_all(&schedule->origin, &result->origin);
    if (save_block_maps(ledger, result->block_cache, err) != 0 ||
        note_novelty(ledger, schedule, novelty, line, err) != 0 ||
        note_verdict(ledger, schedule, result, novelty, line, err) != 0) {
        json_decref(line);
        return -1;
    }
    json_object_set_new(line, "virtual_ms", json_integer(result->counts.virtual_ns / FL_MS));
    json_object_set_new(line, "faults", faults_of(schedule, result));
    note_configuration(ledger, &schedule->settings, line);
    note_news(ledger->tally, result, reached, line);
    note_claims(ledger->tally, &result->verdict, line);
    return append(ledger, line, err);
}

int fl_ledger_explores(struct fl_ledger *ledger, json_t *values, struct fl_error *err) {
    return append(ledger, json_pack("{s:o}", "explores", values), err);
}

int fl_ledger_set_aside(struct fl_ledger *ledger, const struct fl_names *settings,
                        const char *message, struct fl_error *err) {
    struct fl_schedule whole = {0};
    fl_names_add_all(&whole.settings, settings);
    add_settings(&whole, &ledger->manifest.settings);
    json_t *line = json_pack("{s:{s:o, s:o}}", "set_aside", "settings",
                             fl_json_strings(&whole.settings), "message", fl_json_string(message));
    note_configuration(ledger, settings, line);
    fl_schedule_free(&whole);
    return append(ledger, line, err);
}

int fl_ledger_cached(struct fl_ledger *ledger, struct fl_error *err) {
    return append(ledger, json_pack("{s:b}", "from_memory", true), err);
}

int fl_ledger_rejected(struct fl_ledger *ledger, const char *why, struct fl_error *err) {
    json_t *line = json_pack("{s:s}", "verdict", "rejected");
    if (!ledger->tally->rejection)
        json_object_set_new(line, "message", fl_json_string(why));
    return append(ledger, line, err);
}

int fl_ledger_lost(struct fl_ledger *ledger, const struct fl_buffer *input, const char *why,
                   struct fl_error *err) {
    struct fl_schedule schedule = {0};
    struct fl_error rejection = {0};
    if (fl_schedule_parse(input->data, input->size, &schedule, &rejection) != 0)
        return fl_ledger_rejected(ledger, rejection.message, err);
    struct fl_run_result result = {
        .verdict = {.outcome = FL_OUTCOME_INCONCLUSIVE, .message = fl_strdup(why)}};
    int status =
        fl_ledger_run(ledger, &schedule, &result, &(struct fl_reached){0}, FL_RUN_AGAIN, err);
    free(result.verdict.message);
    fl_schedule_free(&schedule);
    return status;
}

void fl_ledger_error(struct fl_ledger *ledger, const struct fl_error *error) {
    struct fl_error ignored = {0}; /* There is nowhere left to report it. */
    append(ledger,
           json_pack("{s:o, s:o}", "error", fl_json_string(error->message), "hint",
                     fl_json_string(error->hint)),
           &ignored);
}
