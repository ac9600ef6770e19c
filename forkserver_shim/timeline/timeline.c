#include "timeline/state.h"

#include "protocol/framing.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct fl_timeline *fl_timeline_create(const struct fl_target *target,
                                       struct fl_timeline_listener listener) {
    struct fl_timeline *timeline = fl_alloc(sizeof *timeline);
    timeline->target = target;
    timeline->listener = listener;
    timeline->port_usage = fl_alloc(target->events.ports.count * sizeof *timeline->port_usage);
    timeline->log_file_writes = fl_alloc(target->events.log_files.count * sizeof(size_t));
    FL_EACH (node, &target->nodes)
        FL_PUSH(&timeline->lanes, (struct fl_lane){.name = node->name});
    return timeline;
}

void fl_timeline_destroy(struct fl_timeline *timeline) {
    FL_EACH (lane, &timeline->lanes) {
        FL_EACH (line, &lane->lines)
            fl_buffer_free(&line->text);
        free(lane->lines.items);
    }
    FL_EACH (flow, &timeline->flows)
        if (flow->decoder)
            fl_decoder_destroy(flow->decoder);
    free(timeline->events.items);
    free(timeline->lanes.items);
    free(timeline->classes.items);
    free(timeline->class_rules.items);
    fl_table_free(&timeline->class_ids);
    free(timeline->flows.items);
    free(timeline->unread.items);
    free(timeline->cuts.ends.items);
    free(timeline->port_usage);
    free(timeline->log_file_writes);
    fl_arena_free(&timeline->arena);
    free(timeline);
}

void fl_timeline_add_client(struct fl_timeline *timeline, const char *name) {
    const char *copy = fl_arena_text(&timeline->arena, name, strlen(name));
    FL_PUSH(&timeline->lanes, (struct fl_lane){.name = copy});
}

void fl_timeline_absorb(struct fl_timeline *timeline, int64_t now, int machine, uint64_t what,
                        const void *bytes, size_t size) {
    const uint64_t link[] = {timeline->hash, (uint64_t)now, (uint64_t)machine, what,
                             size ? XXH3_64bits(bytes, size) : 0};
    timeline->hash = XXH3_64bits(link, sizeof link);
}

/* ---- Classes ---- */

static uint32_t add_class(struct fl_timeline *timeline, const char *name, uint64_t hash) {
    const struct fl_events_section *section = &timeline->target->events;
    struct fl_event_class class = {
        .name = fl_arena_text(&timeline->arena, name, strlen(name)),
        .hash = hash,
        .ignored = fl_events_ignores(section, name),
    };
    const struct fl_role_rule *rule = NULL;
    FL_EACH (candidate, &section->role_rules)
        if (!rule && fl_class_matches(candidate->class_name, name))
            rule = candidate;
    FL_PUSH(&timeline->classes, class);
    FL_PUSH(&timeline->class_rules, rule);
    return (uint32_t)timeline->classes.count - 1;
}

uint32_t fl_timeline_class(struct fl_timeline *timeline, struct fl_class_name *name) {
    const char *text = fl_class_name_finish(name);
    uint64_t hash = XXH3_64bits(text, name->length);
    uint64_t known = fl_table_get(&timeline->class_ids, hash);
    if (known)
        return (uint32_t)known - 1;

    const char *colon = strchr(text, ':');
    if (colon && timeline->classes.count >= FL_CLASSES_MAX &&
        fl_names_find(&timeline->target->events.declared, text) < 0) {
        name->length = (size_t)(colon - text);
        return fl_timeline_class(timeline, name);
    }
    uint32_t id = add_class(timeline, text, hash);
    fl_table_put(&timeline->class_ids, hash, id + 1);
    return id;
}

/* ---- Events ---- */

static uint32_t tick(struct fl_timeline *timeline, const struct fl_event *event) {
    uint32_t latest =
        event->cause == FL_NO_EVENT ? 0 : timeline->events.items[event->cause].lamport;
    if (event->machine != FL_NO_MACHINE) {
        struct fl_lane *lane = &timeline->lanes.items[event->machine];
        return lane->lamport = FL_MAX(lane->lamport, latest) + 1;
    }
    FL_EACH (lane, &timeline->lanes)
        latest = FL_MAX(latest, lane->lamport);
    FL_EACH (lane, &timeline->lanes)
        lane->lamport = latest + 1;
    return latest + 1;
}

static void update_role(struct fl_timeline *timeline, struct fl_event *event) {
    struct fl_lane *lane = &timeline->lanes.items[event->machine];
    const struct fl_role_rule *rule = timeline->class_rules.items[event->class_id];
    event->role = lane->role;
    if (event->kind == FL_EVENT_EXIT) {
        lane->role = NULL;
    } else if (rule && lane->running && rule->role != lane->role) {
        lane->role = rule->role;
        lane->role_since = timeline->events.count + 1;
    }
    event->next_role = lane->role;
}

struct fl_event fl_timeline_blank_event(enum fl_event_kind kind, int64_t now, int machine,
                                        uint32_t class_id) {
    return (struct fl_event){.kind = kind,
                             .time = now,
                             .machine = (int16_t)machine,
                             .class_id = class_id,
                             .text = "",
                             .cause = FL_NO_EVENT,
                             .peer = FL_NO_MACHINE};
}

int32_t fl_timeline_record(struct fl_timeline *timeline, struct fl_event event) {
    assert(event.machine >= FL_NO_MACHINE && event.machine < (int)timeline->lanes.count);
    struct fl_event_class *class = &timeline->classes.items[event.class_id];
    fl_timeline_absorb(timeline, event.time, event.machine, class->hash, event.text,
                       strlen(event.text));
    if (timeline->events.count == FL_TIMELINE_EVENTS_MAX) {
        timeline->overflowed = true;
        return FL_NO_EVENT;
    }
    class->count++;
    event.class_name = class->name;
    event.digest = timeline->hash;
    event.lamport = tick(timeline, &event);
    if (event.machine != FL_NO_MACHINE)
        update_role(timeline, &event);
    FL_PUSH(&timeline->events, event);
    if (timeline->listener.event)
        timeline->listener.event(timeline->listener.context, &event);
    return (int32_t)timeline->events.count - 1;
}

void fl_timeline_ready(struct fl_timeline *timeline, int64_t now) {
    timeline->origin = timeline->events.count;
    timeline->origin_time = now;
}

void fl_timeline_finish(struct fl_timeline *timeline, int64_t now) {
    for (size_t node = 0; node < timeline->target->nodes.count; node++)
        fl_timeline_close_lines(timeline, now, (int)node);
    FL_EACH (flow, &timeline->flows)
        if (flow->decoder && flow->usage && fl_decoder_pending(flow->decoder) > 0)
            flow->usage->unfinished++;
}

/* ---- Reading ---- */

const struct fl_target *fl_timeline_target(const struct fl_timeline *timeline) {
    return timeline->target;
}

const struct fl_event *fl_timeline_events(const struct fl_timeline *timeline, size_t *count) {
    *count = timeline->events.count;
    return timeline->events.items;
}

size_t fl_timeline_origin(const struct fl_timeline *timeline) {
    return timeline->origin;
}

int64_t fl_timeline_origin_time(const struct fl_timeline *timeline) {
    return timeline->origin_time;
}

bool fl_timeline_overflowed(const struct fl_timeline *timeline) {
    return timeline->overflowed;
}

const struct fl_event_class *fl_timeline_classes(const struct fl_timeline *timeline,
                                                 size_t *count) {
    *count = timeline->classes.count;
    return timeline->classes.items;
}

int fl_timeline_check_class(const struct fl_timeline *timeline, const char *name,
                            struct fl_error *err) {
    FL_EACH (class, &timeline->classes)
        if (class->count > 0 && fl_class_matches(name, class->name))
            return 0;
    int verb = (int)strcspn(name, ":");
    struct fl_names similar = {0};
    FL_EACH (class, &timeline->classes)
        if (class->count > 0 && strncmp(name, class->name, (size_t)verb + 1) == 0)
            fl_names_add(&similar, class->name);
    fl_error_set(err, "there has been no %s event", name);
    /* A declared class is spelt right, and only did not occur. */
    if (similar.count > 0 && fl_names_find(&timeline->target->events.declared, name) < 0) {
        char *plural = fl_format("%.*s events so far", verb, name);
        fl_names_suggest(&similar, name, plural, err);
        free(plural);
    }
    fl_names_free(&similar);
    return -1;
}

int fl_timeline_machine_count(const struct fl_timeline *timeline) {
    return (int)timeline->lanes.count;
}

const char *fl_timeline_machine_name(const struct fl_timeline *timeline, int machine) {
    return machine == FL_NO_MACHINE ? "-" : timeline->lanes.items[machine].name;
}

uint64_t fl_timeline_role_since(const struct fl_timeline *timeline, int node, const char *role) {
    const struct fl_lane *lane = &timeline->lanes.items[node];
    return lane->role && strcmp(lane->role, role) == 0 ? lane->role_since : 0;
}

const struct fl_port_usage *fl_timeline_port_usage(const struct fl_timeline *timeline,
                                                   size_t port) {
    return &timeline->port_usage[port];
}

size_t fl_timeline_log_file_writes(const struct fl_timeline *timeline, size_t log_file) {
    return timeline->log_file_writes[log_file];
}

uint64_t fl_timeline_hash(const struct fl_timeline *timeline) {
    return timeline->hash;
}
