#include "test/unit/timeline_fixture.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct fl_target *target;
struct fl_timeline *timeline;
int64_t now;

static FL_VEC(struct stream *) streams;

struct fl_target *load_sections(const char *sections, struct fl_error *err) {
    const char *text = test_format("version: 1\n"
                                   "nodes: {server: {count: 3, command: a, ports: {peer: %d}}}\n%s",
                                   PEER_PORT, sections);
    return fl_target_load(test_write("target.yaml", text), NULL, 0, err);
}

static void free_timeline(void) {
    FL_EACH (stream, &streams) {
        fl_buffer_free(&(*stream)->bytes);
        free(*stream);
    }
    streams.count = 0;
    if (timeline)
        fl_timeline_destroy(timeline);
    timeline = NULL;
}

void end_timeline(void) {
    free_timeline();
    fl_target_free(target);
    target = NULL;
}

void restart_timeline(void) {
    free_timeline();
    now = 0;
    timeline = fl_timeline_create(target, (struct fl_timeline_listener){0});
    fl_timeline_add_client(timeline, "c1");
}

void start_timeline(const char *sections) {
    end_timeline();
    struct fl_error err = {0};
    target = load_sections(sections, &err);
    cr_assert_not_null(target, "%s", err.message);
    restart_timeline();
}

struct stream *open_stream(int from, int to, uint16_t port) {
    struct stream *stream = fl_alloc(sizeof *stream);
    stream->traffic = (struct fl_sim_traffic){
        .flow = streams.count, .from = from, .to = to, .from_port = 40000, .to_port = port};
    FL_PUSH(&streams, stream);
    return stream;
}

struct stream *open_replies(int from, int to, uint16_t port) {
    struct stream *stream = open_stream(from, to, 40000);
    stream->traffic.from_port = port;
    stream->traffic.from_acceptor = true;
    return stream;
}

void write_bytes(struct stream *stream, const void *bytes, size_t size) {
    /* An exact copy, so that ASan sees a read past the end. */
    void *copy = memcpy(fl_alloc(size), bytes, size);
    struct fl_sim_traffic traffic = stream->traffic;
    traffic.offset = stream->bytes.size;
    traffic.bytes = copy;
    traffic.size = size;
    fl_buffer_append(&stream->bytes, bytes, size);
    fl_timeline_sent(timeline, now, &traffic);
    free(copy);
}

void read_bytes(struct stream *stream, size_t size) {
    cr_assert_leq(stream->read + size, stream->bytes.size);
    struct fl_sim_traffic traffic = stream->traffic;
    traffic.offset = stream->read;
    traffic.bytes = stream->bytes.data + stream->read;
    traffic.size = size;
    stream->read += size;
    fl_timeline_received(timeline, now, &traffic);
}

void print_text(int machine, const char *text) {
    fl_timeline_output(timeline, now, machine, 2, text, strlen(text));
}

size_t event_count(void) {
    size_t count = 0;
    fl_timeline_events(timeline, &count);
    return count;
}

const struct fl_event *event_at(size_t index) {
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(timeline, &count);
    cr_assert_lt(index, count);
    return &events[index];
}

const char *story(void) {
    struct fl_buffer text = {0};
    for (size_t i = 0; i < event_count(); i++) {
        const struct fl_event *event = event_at(i);
        fl_buffer_printf(&text, "%s%s", i ? ", " : "", event->class_name);
        for (uint32_t j = 0; j < event->field_count; j++)
            fl_buffer_printf(&text, " %s=%s", event->fields[j].name, event->fields[j].value);
    }
    return test_own(fl_buffer_take(&text));
}
