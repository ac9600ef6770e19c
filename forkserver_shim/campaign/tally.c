#include "campaign/tally.h"

#include "base/json.h"
#include "campaign/configurations.h"
#include "campaign/folder.h"
#include "triage/fault_class.h"
#include "workload/unexpected.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct fl_tally *fl_tally_create(const char *folder) {
    struct fl_tally *tally = fl_alloc(sizeof *tally);
    tally->folder = fl_strdup(folder);
    tally->wanted = json_object();
    tally->reached = json_object();
    tally->suppressed = json_object();
    tally->caught = json_object();
    tally->unmodelled = json_object();
    tally->unexpected = json_object();
    tally->edges = json_object();
    tally->blocks.is_set = true;
    tally->tested = json_object();
    tally->untested = json_object();
    tally->configurations = fl_configurations_create();
    tally->offsets = json_object();
    tally->model_states_of = json_object();
    return tally;
}

static void free_first_run(struct fl_group *group) {
    free(group->key);
    free(group->message);
    free(group->schedule);
}

static void free_groups(struct fl_groups *groups) {
    FL_EACH (group, groups) {
        free_first_run(group);
        FL_EACH (candidate, &group->candidates) {
            free(candidate->schedule);
            free(candidate->stack);
        }
        free(group->candidates.items);
    }
    free(groups->items);
}

/* The tree's keys are the hashes themselves, so there is nothing to free. */
static void free_no_key(void *key) {
    (void)key;
}

void fl_tally_destroy(struct fl_tally *tally) {
    if (!tally)
        return;
    free_groups(&tally->findings);
    free_groups(&tally->doubts);
    json_decref(tally->wanted);
    json_decref(tally->reached);
    json_decref(tally->suppressed);
    json_decref(tally->caught);
    json_decref(tally->unmodelled);
    json_decref(tally->unexpected);
    json_decref(tally->edges);
    fl_table_free(&tally->blocks);
    json_decref(tally->tested);
    json_decref(tally->untested);
    fl_configurations_destroy(tally->configurations);
    json_decref(tally->offsets);
    json_decref(tally->model_states_of);
    tdestroy(tally->state_tree, free_no_key);
    free(tally->error_worker);
    free(tally->rejection);
    free(tally->unstable);
    free(tally->folder);
    free(tally);
}

static int compare_states(const void *first, const void *second) {
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

bool fl_tally_has_state(const struct fl_tally *tally, uint64_t state) {
    return tfind((void *)state, &tally->state_tree, compare_states) != NULL;
}

struct fl_group *fl_groups_find(const struct fl_groups *groups, const char *key) {
    FL_EACH (group, groups) {
        if (strcmp(group->key, key) == 0)
            return group;
    }
    return NULL;
}

static const char *field(const json_t *line, const char *key) {
    return fl_json_text(json_object_get(line, key));
}

static void add_candidate(struct fl_group *group, const json_t *line) {
    const json_t *kept = json_object_get(line, "candidate");
    if (!*field(kept, "schedule"))
        return;
    struct fl_candidate candidate = {
        .schedule = fl_strdup(field(kept, "schedule")),
        .stack = fl_strdup(field(kept, "stack")),
        .run = (uint64_t)json_integer_value(json_object_get(kept, "run"))};
    const char *kind;
    json_t *applied;
    json_object_foreach (json_object_get(line, "faults"), kind, applied) {
        if (json_integer_value(applied) > 0 && fl_kind_named(kind))
            candidate.classes |= fl_classes_of_kind(fl_kind_named(kind));
    }
    FL_PUSH(&group->candidates, candidate);
}

/* Only a group's first line in time has "run", and ledgers are not read in the order of time. */
static void count_in_group(struct fl_groups *groups, const char *key, const json_t *line) {
    struct fl_group *group = fl_groups_find(groups, key);
    if (!group) {
        FL_PUSH(groups, (struct fl_group){0});
        group = &groups->items[groups->count - 1];
    }
    uint64_t run = (uint64_t)json_integer_value(json_object_get(line, "run"));
    if (!group->key || (run && (!group->first_run || run < group->first_run))) {
        free_first_run(group);
        group->key = fl_strdup(key);
        group->message = fl_strdup(field(line, "message"));
        group->schedule = fl_strdup(field(line, "schedule"));
        group->first_run = run;
        group->revision = (unsigned)json_integer_value(json_object_get(line, "revision"));
    }
    group->count++;
    add_candidate(group, line);
}

static void count_verdict(struct fl_tally *tally, const json_t *line) {
    const char *verdict = field(line, "verdict");
    if (strcmp(verdict, "pass") == 0) {
        tally->passed++;
    } else if (strcmp(verdict, "finding") == 0) {
        tally->failed++;
        count_in_group(&tally->findings, field(line, "signature"), line);
    } else if (strcmp(verdict, "inconclusive") == 0) {
        tally->inconclusive++;
        tally->short_runs += json_is_true(json_object_get(line, "short"));
        tally->unconfirmed += json_is_true(json_object_get(line, "unconfirmed"));
        if (*field(line, "reason"))
            count_in_group(&tally->doubts, field(line, "reason"), line);
    } else if (strcmp(verdict, "rejected") == 0) {
        tally->rejected++;
        if (!tally->rejection && *field(line, "message"))
            tally->rejection = fl_strdup(field(line, "message"));
    }
    tally->runs = tally->passed + tally->failed + tally->inconclusive + tally->rejected;
}

static void count_novelty(struct fl_tally *tally, const json_t *line) {
    const json_t *same = json_object_get(line, "same");
    tally->new_schedules += json_is_true(json_object_get(line, "new"));
    tally->from_memory += json_is_true(json_object_get(line, "from_memory"));
    tally->compared += json_is_boolean(same);
    tally->mismatches += json_is_false(same);
    if (!tally->unstable && *field(line, "unstable"))
        tally->unstable = fl_strdup(field(line, "unstable"));
}

static void add_states(struct fl_tally *tally, const json_t *states) {
    for (size_t i = 0; i < json_array_size(states); i++) {
        uint64_t state = strtoull(fl_json_text(json_array_get(states, i)), NULL, 16);
        if (!fl_tally_has_state(tally, state)) {
            tsearch((void *)state, &tally->state_tree, compare_states);
            tally->states++;
        }
    }
}

static void add_model_states(struct fl_tally *tally, const char *worker, json_int_t count) {
    if (count <= 0 || count > INT32_MAX)
        return;
    count += json_integer_value(json_object_get(tally->model_states_of, worker));
    json_object_set_new_nocheck(tally->model_states_of, worker, json_integer(count));
    tally->model_states = FL_MAX(tally->model_states, (uint64_t)count);
}

static void note_error(struct fl_tally *tally, const char *worker, const json_t *line) {
    if (*field(line, "error")) {
        fl_error_set(&tally->error, "%s", field(line, "error"));
        fl_error_hint(&tally->error, "%s", field(line, "hint"));
        free(tally->error_worker);
        tally->error_worker = fl_strdup(worker);
    } else if (tally->error_worker && strcmp(tally->error_worker, worker) == 0) {
        tally->error.message[0] = '\0';
    }
}

static void add_blocks(struct fl_tally *tally, const json_t *blocks) {
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        uint64_t feature = strtoull(fl_json_text(json_array_get(blocks, i)), NULL, 16);
        if (feature != 0)
            fl_table_put(&tally->blocks, feature, feature);
    }
}

static void take_line(void *context, const char *worker, json_t *line) {
    struct fl_tally *tally = context;
    count_verdict(tally, line);
    count_novelty(tally, line);
    add_states(tally, json_object_get(line, "states"));
    add_model_states(tally, worker, json_integer_value(json_object_get(line, "model_states")));
    json_object_update(tally->wanted, json_object_get(line, "wanted"));
    json_object_update(tally->reached, json_object_get(line, "reached"));
    json_object_update(tally->suppressed, json_object_get(line, "suppressed"));
    json_object_update(tally->caught, json_object_get(line, "caught"));
    json_object_update(tally->edges, json_object_get(line, "edges"));
    add_blocks(tally, json_object_get(line, "blocks"));
    json_object_update(tally->unmodelled, json_object_get(line, "unmodelled"));
    fl_unexpected_merge(tally->unexpected, json_object_get(line, "unexpected_replies"));
    json_object_update(tally->tested, json_object_get(line, "tested"));
    json_object_update(tally->untested, json_object_get(line, "untested"));
    fl_configurations_take_line(tally->configurations, worker, line);
    note_error(tally, worker, line);
}

static char *ledger_path(const struct fl_tally *tally, const char *worker) {
    return fl_format("%s/%s/" FL_LEDGER_NAME, tally->folder, worker);
}

/* Returns where it stopped. A line without its newline is still being written, and is left. */
static json_int_t read_lines(FILE *file, json_int_t offset, json_int_t end, const char *worker,
                             void (*visit)(void *, const char *, json_t *), void *context) {
    fseeko(file, offset, SEEK_SET);
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length;
    while (offset < end && (length = getline(&text, &capacity, file)) > 0 &&
           text[length - 1] == '\n') {
        json_t *line = json_loadb(text, (size_t)length, 0, NULL);
        if (line)
            visit(context, worker, line);
        json_decref(line);
        offset += length;
    }
    free(text);
    return offset;
}

static void read_ledger(struct fl_tally *tally, const char *worker, FILE *file) {
    json_int_t offset = json_integer_value(json_object_get(tally->offsets, worker));
    offset = read_lines(file, offset, INT64_MAX, worker, take_line, tally);
    json_object_set_new_nocheck(tally->offsets, worker, json_integer(offset));
}

void fl_tally_visit_lines(const struct fl_tally *tally,
                          void (*visit)(void *context, const char *worker, json_t *line),
                          void *context) {
    const char *worker;
    json_t *end;
    json_object_foreach (tally->offsets, worker, end) {
        char *path = ledger_path(tally, worker);
        FILE *file = fopen(path, "re");
        if (file) {
            read_lines(file, 0, json_integer_value(end), worker, visit, context);
            fclose(file);
        }
        free(path);
    }
}

static int compare_groups(const void *first, const void *second) {
    const struct fl_group *a = first;
    const struct fl_group *b = second;
    return a->first_run == b->first_run ? strcmp(a->key, b->key)
                                        : (a->first_run > b->first_run) * 2 - 1;
}

static void sort_groups(struct fl_groups *groups) {
    if (groups->count > 1)
        qsort(groups->items, groups->count, sizeof *groups->items, compare_groups);
}

/* A worker that starts afresh empties its ledger. */
static bool any_ledger_shrank(const struct fl_tally *tally) {
    const char *worker;
    json_t *offset;
    bool shrank = false;
    json_object_foreach (tally->offsets, worker, offset) {
        char *path = ledger_path(tally, worker);
        struct stat status;
        shrank |= stat(path, &status) != 0 || status.st_size < json_integer_value(offset);
        free(path);
    }
    return shrank;
}

static void forget_all(struct fl_tally *tally) {
    struct fl_tally *spent = fl_tally_create(tally->folder);
    struct fl_tally empty = *spent;
    *spent = *tally;
    *tally = empty;
    fl_tally_destroy(spent);
}

int fl_tally_refresh(struct fl_tally *tally, struct fl_error *err) {
    if (any_ledger_shrank(tally))
        forget_all(tally);
    struct fl_names workers = {0};
    fl_folder_list(tally->folder, "", &workers);
    int status = 0;
    FL_EACH (worker, &workers) {
        char *path = ledger_path(tally, *worker);
        FILE *file = fopen(path, "re");
        if (file) {
            read_ledger(tally, *worker, file);
            fclose(file);
        } else if (errno != ENOENT && errno != ENOTDIR) {
            status = fl_error_set(err, "cannot read '%s': %s", path, strerror(errno));
        }
        free(path);
    }
    fl_names_free(&workers);
    sort_groups(&tally->findings);
    sort_groups(&tally->doubts);
    return status;
}

char *fl_tally_untested(const struct fl_tally *tally) {
    const char *claim;
    json_t *why;
    json_object_foreach (tally->untested, claim, why)
        if (!json_object_get(tally->tested, claim) && json_is_string(why))
            return fl_format("No run tested %s:\n  %s", claim, json_string_value(why));
    return NULL;
}

bool fl_enough_were_judged(uint64_t runs, uint64_t unjudged) {
    return runs > 0 && 2 * unjudged <= runs;
}
