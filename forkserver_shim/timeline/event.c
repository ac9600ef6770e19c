#include "timeline/event.h"

#include <string.h>

bool fl_class_matches(const char *pattern, const char *class_name) {
    size_t length = strlen(pattern);
    return strncmp(pattern, class_name, length) == 0 &&
           (class_name[length] == '\0' || class_name[length] == ':');
}

const char *fl_event_field(const struct fl_event *event, const char *name) {
    for (uint32_t i = 0; i < event->field_count; i++)
        if (strcmp(event->fields[i].name, name) == 0)
            return event->fields[i].value;
    return NULL;
}
