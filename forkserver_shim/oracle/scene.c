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

struct fl_moment fl_scene_moment(const struct fl_scene *scene, int64_t time) {
    struct fl_moment moment = {"during boot"};
    if (scene->ready && time >= scene->origin)
        snprintf(moment.text, sizeof moment.text, "at %.3f s", fl_seconds(time - scene->origin));
    return moment;
}
