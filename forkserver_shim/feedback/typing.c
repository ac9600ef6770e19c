#include "feedback/typing.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { SLOTS = 4 * FL_TYPES_MAX };

/* `slots` holds each type plus 1, by its hash. */
static int find_type(struct fl_typing *typing, uint16_t slots[SLOTS], uint64_t hash) {
    size_t slot = hash % SLOTS;
    for (; slots[slot]; slot = (slot + 1) % SLOTS)
        if (typing->types[slots[slot] - 1].hash == hash)
            return slots[slot] - 1;
    if (typing->input.type_count == FL_TYPES_MAX)
        return FL_NO_TYPE;
    typing->types[typing->input.type_count++].hash = hash;
    slots[slot] = (uint16_t)typing->input.type_count;
    return typing->input.type_count - 1;
}

static uint64_t type_hash(const struct fl_event *event, const struct fl_event_class *class) {
    if (!event->role || (event->kind != FL_EVENT_FAULT && event->kind != FL_EVENT_EXIT))
        return class->hash;
    return XXH3_64bits_withSeed(event->role, strlen(event->role), class->hash);
}

struct fl_typing *fl_typing_create(const struct fl_timeline *timeline) {
    struct fl_typing *typing = fl_alloc(sizeof *typing);
    struct fl_summary_input *input = &typing->input;
    input->events = fl_timeline_events(timeline, &input->end);
    input->first = fl_timeline_origin(timeline);
    input->machine_count = fl_timeline_machine_count(timeline);
    input->types = typing->event_types = fl_alloc(input->end * sizeof *input->types);

    size_t class_count = 0;
    const struct fl_event_class *classes = fl_timeline_classes(timeline, &class_count);
    uint16_t slots[SLOTS] = {0};
    for (size_t i = input->first; i < input->end; i++) {
        const struct fl_event *event = &input->events[i];
        const struct fl_event_class *class = &classes[event->class_id];
        int type = class->ignored ? FL_NO_TYPE : find_type(typing, slots, type_hash(event, class));
        typing->event_types[i] = type;
        if (type != FL_NO_TYPE)
            typing->types[type].count++;
    }
    return typing;
}

void fl_typing_destroy(struct fl_typing *typing) {
    free(typing->event_types);
    free(typing);
}

uint64_t fl_typing_pair(const struct fl_typing *typing, uint64_t relation, int before, int after) {
    const uint64_t pair[] = {typing->types[before].hash, typing->types[after].hash};
    return XXH3_64bits_withSeed(pair, sizeof pair, relation);
}
