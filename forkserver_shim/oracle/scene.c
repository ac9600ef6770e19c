#include "oracle/scene.h"

#include "proto/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void fl_scene_note(struct fl_scene *scene, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int64_t time = scene->ready ? fl_sim_now(scene->sim) - scene->origin : 0;
    FL_PUSH(&scene->notes, (struct fl_run_note){time, fl_text_printable(text)});
}

void fl_scene_blame(struct fl_scene *scene, int64_t time,
                    bool (*fits)(const struct fl_event *event, const void *wanted),
                    const void *wanted) {
    size_t end;
    const struct fl_event *events = fl_timeline_events(scene->timeline, &end);
    for (size_t low = 0; low < end;) {
        size_t middle = low + (end - low) / 2;
        if (events[middle].time <= time)
            low = middle + 1;
        else
            end = middle;
    }
    while (end-- > 0 && events[end].time == time) {
        if (fits(&events[end], wanted)) {
            struct fl_run_verdict *verdict = &scene->findings.verdict;
            if (verdict->culprits.count == 0)
                verdict->culprit_ns = scene->ready ? time - scene->origin : 0;
            FL_PUSH(&verdict->culprits, end);
            return;
        }
    }
}

struct fl_moment fl_scene_moment(const struct fl_scene *scene, int64_t time) {
    struct fl_moment moment = {"during boot"};
    if (scene->ready && time >= scene->origin)
        snprintf(moment.text, sizeof moment.text, "at %.3f s", fl_seconds(time - scene->origin));
    return moment;
}
