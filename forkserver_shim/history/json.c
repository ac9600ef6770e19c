#include "history/json.h"

#include "proto/base/text.h"

#include <stdlib.h>

json_t *fl_json_from_text(const char *text) {
    json_t *value = json_string(text);
    if (value)
        return value;
    char *printable = fl_text_printable(text);
    value = json_string(printable);
    free(printable);
    return value;
}

static int append_bytes(const char *bytes, size_t size, void *buffer) {
    fl_buffer_append(buffer, bytes, size);
    return 0;
}

void fl_json_dump(struct fl_buffer *out, const json_t *value, size_t flags) {
    json_dump_callback(value, append_bytes, out, JSON_ENCODE_ANY | JSON_COMPACT | flags);
}
