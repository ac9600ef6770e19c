#include "campaign/progress.h"

#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum kind { BLOCK, STATE, EDGE, MODEL_STATE, ASSERTION, FINDING, KINDS };
enum { TABLE_ROWS = 5, ROW_RUNS_MIN = 10 };

static const struct {
    const char *key, *label;
} kinds[KINDS] = {
    [BLOCK] = {"block", "Block"},
    [STATE] = {"state", "State"},
    [EDGE] = {"edge", "Edge"},
    [MODEL_STATE] = {"model_state", "Model state"},
    [ASSERTION] = {"assertion", "Assertion"},
    [FINDING] = {"finding", "Finding"},
};

/* What a worker took to be new. Another may have had it first. */
struct item {
    enum kind kind;
    uint64_t hash;
};

/* A line that starts a worker, or else a run. */
struct entry {
    json_int_t time;
    size_t order; /* Of reading, which settles equal times. */
    size_t first_item, item_count;
    bool starts;
};

struct point {
    json_int_t runs, seconds, states, blocks;
};

struct progress {
    FL_VEC(struct entry) entries;
    FL_VEC(struct item) items;
    const char *worker;      /* Whose ledger is being read. */
    json_int_t model_states; /* Of that worker so far. */

    FL_VEC(struct point) points; /* One for each run. */
    struct {
        json_int_t count, run, time;
    } news[KINDS]; /* How many there were, and when the last came. */
};

static void add_item(struct progress *progress, enum kind kind, const void *bytes, size_t size) {
    uint64_t hash = XXH3_64bits_withSeed(bytes, size, kind);
    FL_PUSH(&progress->items, (struct item){kind, FL_MAX(hash, 1)});
}

/* `names` is an array of them, or an object with them as its keys. */
static void add_items(struct progress *progress, enum kind kind, json_t *names) {
    const char *name;
    json_t *value;
    json_object_foreach (names, name, value) {
        add_item(progress, kind, name, strlen(name));
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        name = fl_json_text(json_array_get(names, i));
        add_item(progress, kind, name, strlen(name));
    }
}

/* A ledger only counts these. As in the tally, the worker that has seen most stands for all. */
static void add_model_states(struct progress *progress, const char *worker, json_int_t count) {
    if (worker != progress->worker)
        progress->model_states = 0;
    progress->worker = worker;
    if (count <= 0 || count > INT32_MAX)
        return;
    progress->model_states += count;
    FL_PUSH(&progress->items, (struct item){MODEL_STATE, (uint64_t)progress->model_states});
}

static void take_line(void *context, const char *worker, json_t *line) {
    struct progress *progress = context;
    const char *verdict = fl_json_text(json_object_get(line, "verdict"));
    const char *signature = fl_json_text(json_object_get(line, "signature"));
    json_int_t time = json_integer_value(json_object_get(line, "time"));
    struct entry entry = {.time = time,
                          .order = progress->entries.count,
                          .first_item = progress->items.count,
                          .starts = json_is_true(json_object_get(line, "start"))};
    if (time < 0 || (!entry.starts && !*verdict))
        return;
    add_items(progress, BLOCK, json_object_get(line, "blocks"));
    add_items(progress, STATE, json_object_get(line, "states"));
    add_items(progress, EDGE, json_object_get(line, "edges"));
    add_items(progress, ASSERTION, json_object_get(line, "reached"));
    add_model_states(progress, worker, json_integer_value(json_object_get(line, "model_states")));
    if (strcmp(verdict, "finding") == 0)
        add_item(progress, FINDING, signature, strlen(signature));
    entry.item_count = progress->items.count - entry.first_item;
    FL_PUSH(&progress->entries, entry);
}

static int compare_entries(const void *first, const void *second) {
    const struct entry *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void count_news(struct progress *progress, const struct entry *entry,
                       struct fl_table *seen) {
    for (size_t i = 0; i < entry->item_count; i++) {
        const struct item *item = &progress->items.items[entry->first_item + i];
        json_int_t *count = &progress->news[item->kind].count;
        if (item->kind == MODEL_STATE ? item->hash <= (uint64_t)*count
                                      : fl_table_get(seen, item->hash) != 0)
            continue;
        fl_table_put(seen, item->hash, item->hash);
        *count = item->kind == MODEL_STATE ? (json_int_t)item->hash : *count + 1;
        progress->news[item->kind].run = (json_int_t)progress->points.count + 1;
        progress->news[item->kind].time = entry->time;
    }
}

/* The caller frees `points.items`. */
static struct progress read_progress(const struct fl_tally *tally) {
    struct progress progress = {0};
    fl_tally_visit_lines(tally, take_line, &progress);
    if (progress.entries.count > 1)
        qsort(progress.entries.items, progress.entries.count, sizeof(struct entry),
              compare_entries);
    struct fl_table seen = {.is_set = true};
    json_int_t seconds = 0;
    FL_EACH (entry, &progress.entries) {
        if (entry->starts)
            continue;
        if (entry > progress.entries.items)
            seconds += entry->time - entry[-1].time;
        count_news(&progress, entry, &seen);
        FL_PUSH(&progress.points,
                (struct point){(json_int_t)progress.points.count + 1, seconds,
                               progress.news[STATE].count, progress.news[BLOCK].count});
    }
    fl_table_free(&seen);
    free(progress.entries.items);
    free(progress.items.items);
    return progress;
}

/* Run 0 is the start. */
static struct point point_at(const struct progress *progress, size_t run) {
    return run > 0 ? progress->points.items[run - 1] : (struct point){0};
}

/* ---- For programs ---- */

static json_t *last_new_json(const struct progress *progress, enum kind kind) {
    if (progress->news[kind].count == 0)
        return json_null();
    struct point then = point_at(progress, (size_t)progress->news[kind].run);
    struct point now = point_at(progress, progress->points.count);
    return json_pack("{sI sI sI sI}", "run", then.runs, "runs_ago", now.runs - then.runs,
                     "seconds_ago", now.seconds - then.seconds, "time", progress->news[kind].time);
}

json_t *fl_progress_json(const struct fl_tally *tally) {
    struct progress progress = read_progress(tally);
    json_int_t runs = (json_int_t)progress.points.count;
    json_t *curve = json_array(), *last_new = json_object();
    FL_EACH (point, &progress.points) {
        if (point->runs % (runs / FL_PROGRESS_POINTS_MAX + 1) == 0 || point->runs == runs)
            json_array_append_new(curve, json_pack("{sI sI sI sI}", "runs", point->runs, "seconds",
                                                   point->seconds, "states", point->states,
                                                   "blocks", point->blocks));
    }
    for (enum kind kind = 0; kind < KINDS; kind++)
        json_object_set_new(last_new, kinds[kind].key, last_new_json(&progress, kind));
    json_t *object = json_pack("{sI so so}", "seconds", point_at(&progress, (size_t)runs).seconds,
                               "curve", curve, "last_new", last_new);
    free(progress.points.items);
    return object;
}

/* ---- For people ---- */

struct duration {
    char text[sizeof "9223372036854775807 h 00 min"];
};

static struct duration duration_of(json_int_t seconds) {
    struct duration duration;
    if (seconds < 60)
        snprintf(duration.text, sizeof duration.text, "%lld s", seconds);
    else if (seconds < 3600)
        snprintf(duration.text, sizeof duration.text, "%lld min %lld s", seconds / 60,
                 seconds % 60);
    else
        snprintf(duration.text, sizeof duration.text, "%lld h %lld min", seconds / 3600,
                 seconds / 60 % 60);
    return duration;
}

/* Each row has twice the runs of the one before, so the last two show what as much again gained. */
static void append_table(const struct progress *progress, struct fl_buffer *text) {
    bool has_blocks = progress->news[BLOCK].count > 0;
    fl_buffer_printf(text, "\nCoverage over time:\n  %9s %13s %9s%s\n", "Runs", "Time", "States",
                     has_blocks ? "    Blocks" : "");
    for (int halvings = TABLE_ROWS - 1; halvings >= 0; halvings--) {
        struct point point = point_at(progress, progress->points.count >> halvings);
        if (halvings > 0 && point.runs < ROW_RUNS_MIN)
            continue;
        fl_buffer_printf(text, "  %9lld %13s %9lld", point.runs, duration_of(point.seconds).text,
                         point.states);
        if (has_blocks)
            fl_buffer_printf(text, " %9lld", point.blocks);
        fl_buffer_printf(text, "\n");
    }
}

static void append_last_new(const struct progress *progress, struct fl_buffer *text) {
    const char *heading = "\nLast new:\n";
    struct point now = point_at(progress, progress->points.count);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        if (progress->news[kind].count == 0)
            continue;
        struct point then = point_at(progress, (size_t)progress->news[kind].run);
        fl_buffer_printf(text, "%s  %-12s %lld run%s and %s ago, in run %lld\n", heading,
                         kinds[kind].label, now.runs - then.runs,
                         now.runs - then.runs == 1 ? "" : "s",
                         duration_of(now.seconds - then.seconds).text, then.runs);
        heading = "";
    }
}

void fl_progress_append(const struct fl_tally *tally, struct fl_buffer *text) {
    struct progress progress = read_progress(tally);
    if (progress.points.count > 0) {
        append_table(&progress, text);
        append_last_new(&progress, text);
    }
    free(progress.points.items);
}
