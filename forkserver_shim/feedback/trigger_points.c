#include "feedback/trigger_points.h"

#include "base/table.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A node that is silent for longer has finished with what it was doing. */
#define BUSY_NS (3 * FL_MS)
enum { FIELDS_MAX = 16, CLASS_SLOTS = 1024, KINDS_MAX = 2048, REPEATS_MAX = 2 };

/* How a field compares with the highest value that the node has seen under its name. */
enum comparison { NO_NUMBER, BELOW, LEVEL, ABOVE };

struct node {
    const char *role;
    uint64_t task;
    int64_t last_time;
    struct {
        const char *name;
        long long highest;
    } fields[FIELDS_MAX];
    uint8_t seen[CLASS_SLOTS]; /* Events of each class in this role, up to REPEATS_MAX. */
};

struct fl_point_reader {
    const struct fl_timeline *timeline;
    size_t next;
    int node_count;
    struct node nodes[];
};

struct fl_point_reader *fl_point_reader_create(const struct fl_timeline *timeline) {
    size_t node_count = fl_timeline_target(timeline)->nodes.count;
    struct fl_point_reader *reader = fl_alloc(sizeof *reader + node_count * sizeof *reader->nodes);
    reader->timeline = timeline;
    reader->node_count = (int)node_count;
    return reader;
}

void fl_point_reader_destroy(struct fl_point_reader *reader) {
    free(reader);
}

static enum comparison compare_first_field(struct node *node, const struct fl_event *event) {
    if (event->field_count == 0)
        return NO_NUMBER;
    const struct fl_field *field = &event->fields[0];
    char *end = NULL;
    long long value = strtoll(field->value, &end, 10);
    size_t i = 0;
    while (i < FIELDS_MAX && node->fields[i].name && strcmp(node->fields[i].name, field->name) != 0)
        i++;
    if (end == field->value || *end || i == FIELDS_MAX)
        return NO_NUMBER;
    if (node->fields[i].name && value <= node->fields[i].highest)
        return value < node->fields[i].highest ? BELOW : LEVEL;
    node->fields[i].name = field->name;
    node->fields[i].highest = value;
    return ABOVE;
}

static bool same_role(const char *first, const char *second) {
    return first == second || (first && second && strcmp(first, second) == 0);
}

static int repeats_of(const struct fl_point_reader *reader, struct node *node,
                      const struct fl_event *event) {
    if (event->kind == FL_EVENT_START || !same_role(node->role, event->role))
        memset(node->seen, 0, sizeof node->seen);
    node->role = event->role;
    uint8_t *seen = &node->seen[event->class_id % CLASS_SLOTS];
    int repeats = *seen;
    *seen = FL_MIN(repeats + 1, REPEATS_MAX);
    if (event->kind == FL_EVENT_LOG || event->kind == FL_EVENT_CODE)
        return repeats;
    return event->peer >= 0 && event->peer < reader->node_count && repeats > 0;
}

/* No schedule should depend on the wording of a line that the target does not declare. */
static bool is_passed_over(const struct fl_event *event) {
    return event->kind == FL_EVENT_FAULT || event->kind == FL_EVENT_EXIT ||
           fl_class_matches("line", event->class_name);
}

uint64_t fl_point_reader_take(struct fl_point_reader *reader, const struct fl_event *event) {
    size_t class_count = 0;
    const struct fl_event_class *class =
        &fl_timeline_classes(reader->timeline, &class_count)[event->class_id];
    if (event->machine < 0 || event->machine >= reader->node_count || class->ignored ||
        is_passed_over(event))
        return 0;
    struct node *node = &reader->nodes[event->machine];
    bool begins = event->kind == FL_EVENT_RECEIVE || event->kind == FL_EVENT_START;
    if (begins || event->time - node->last_time > BUSY_NS)
        node->task = 0;
    node->last_time = event->time;
    const uint64_t parts[] = {
        class->hash, event->role ? XXH3_64bits(event->role, strlen(event->role)) : 0,
        compare_first_field(node, event), node->task, repeats_of(reader, node, event)};
    if (begins)
        node->task = class->hash;
    return XXH3_64bits(parts, sizeof parts) | UINT64_C(1) << 63;
}

uint64_t fl_point_reader_advance(struct fl_point_reader *reader) {
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(reader->timeline, &count);
    uint64_t kind = 0;
    while (reader->next < count)
        kind = fl_point_reader_take(reader, &events[reader->next++]);
    return kind;
}

static enum fl_point_sort sort_of(const struct fl_event *event) {
    switch (event->kind) {
    case FL_EVENT_SEND:
        return FL_POINT_SEND;
    case FL_EVENT_RECEIVE:
        return FL_POINT_RECEIVE;
    case FL_EVENT_DISK:
        return FL_POINT_DISK;
    default:
        return FL_POINT_OTHER;
    }
}

static int8_t latest_peer(const struct fl_event *events, size_t index, int node_count) {
    for (size_t i = index + 1; i-- > 0 && events[index].time - events[i].time <= BUSY_NS;)
        if (events[i].machine == events[index].machine && events[i].peer >= 0 &&
            events[i].peer < node_count)
            return (int8_t)events[i].peer;
    return -1;
}

bool fl_trigger_point_describe(const struct fl_timeline *timeline, size_t first, size_t index,
                               uint64_t kind, struct fl_trigger_point *point) {
    const struct fl_target *target = fl_timeline_target(timeline);
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(timeline, &count);
    const struct fl_event *event = &events[index];
    memset(point, 0, sizeof *point);
    point->kind = kind;
    point->occurrences = 1;
    point->time_us = FL_MIN((event->time - fl_timeline_origin_time(timeline)) / FL_US, UINT32_MAX);
    point->node = event->machine;
    point->peer = latest_peer(events, index, (int)target->nodes.count);
    point->sort = sort_of(event);
    snprintf(point->class_name, sizeof point->class_name, "%s", event->class_name);

    size_t matches = 0;
    for (size_t i = first; i <= index; i++)
        matches += events[i].machine == event->machine &&
                   fl_class_matches(event->class_name, events[i].class_name);
    struct fl_error ignored = {0};
    if (matches <= FL_TRIGGER_COUNT_MAX && !is_passed_over(event) &&
        fl_events_check_class(target, event->class_name, &ignored) == 0)
        point->count = matches;
    return point->count > 0;
}

void fl_trigger_points_of(const struct fl_timeline *timeline, struct fl_trigger_points *points) {
    struct fl_point_reader *reader = fl_point_reader_create(timeline);
    struct fl_table positions = {0}; /* Each kind's position in `points` plus 1. */
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(timeline, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t kind = fl_point_reader_take(reader, &events[i]);
        if (!kind || i < fl_timeline_origin(timeline))
            continue;
        uint64_t position = fl_table_get(&positions, kind);
        if (position) {
            points->items[position - 1].occurrences++;
        } else if (points->count < KINDS_MAX) {
            struct fl_trigger_point point;
            fl_trigger_point_describe(timeline, i, i, kind, &point);
            FL_PUSH(points, point);
            fl_table_put(&positions, kind, points->count);
        }
    }
    fl_table_free(&positions);
    fl_point_reader_destroy(reader);
}
