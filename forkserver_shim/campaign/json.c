#include "campaign/json.h"

#include "history/json.h"
#include "proto/base/text.h"

#include <stdlib.h>

json_t *fl_json_string(const char *text) {
    char *printable = fl_text_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

json_t *fl_json_strings(const struct fl_names *names) {
    json_t *array = json_array();
    FL_EACH (name, names)
        json_array_append_new(array, fl_json_string(*name));
    return array;
}

const char *fl_json_text(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

void fl_json_append(struct fl_buffer *text, json_t *value, size_t flags) {
    fl_json_dump(text, value, flags);
    fl_buffer_append(text, "\n", 1);
    json_decref(value);
}
