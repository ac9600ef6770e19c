#include "report/events.h"

#include "proto/base/text.h"

#include <jansson.h>
#include <stdlib.h>

/* JSON has no way to hold bytes that are not UTF-8. */
static json_t *any_text(const char *text) {
    json_t *value = json_string(text);
    if (!value) {
        char *printable = fl_text_printable(text);
        value = json_string(printable);
        free(printable);
    }
    return value;
}

static json_t *machine_name(const struct fl_timeline *timeline, int machine) {
    return machine == FL_NO_MACHINE ? json_null()
                                    : json_string(fl_timeline_machine_name(timeline, machine));
}

static json_t *event_json(const struct fl_timeline *timeline, const struct fl_event *event,
                          size_t index) {
    json_t *fields = json_object();
    for (uint32_t i = 0; i < event->field_count; i++)
        json_object_set_new(fields, event->fields[i].name, any_text(event->fields[i].value));
    json_t *object = json_pack("{sI sI so ss so so}", "index", (json_int_t)index, "time",
                               (json_int_t)(event->time - fl_timeline_origin_time(timeline)),
                               "node", machine_name(timeline, event->machine), "class",
                               event->class_name, "text", any_text(event->text), "fields", fields);
    if (event->peer != FL_NO_MACHINE)
        json_object_set_new(object, "peer", machine_name(timeline, event->peer));
    if (event->cause != FL_NO_EVENT)
        json_object_set_new(object, "cause", json_integer(event->cause));
    if (event->size > 0)
        json_object_set_new(object, "size", json_integer(event->size));
    return object;
}

static int append_bytes(const char *bytes, size_t size, void *out) {
    fl_buffer_append(out, bytes, size);
    return 0;
}

void fl_report_events(const struct fl_timeline *timeline, struct fl_buffer *out) {
    size_t count;
    const struct fl_event *events = fl_timeline_events(timeline, &count);
    for (size_t i = 0; i < count; i++) {
        json_t *object = event_json(timeline, &events[i], i);
        json_dump_callback(object, append_bytes, out, JSON_COMPACT);
        json_decref(object);
        fl_buffer_append(out, "\n", 1);
    }
}
