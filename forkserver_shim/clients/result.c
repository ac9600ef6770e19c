#include "clients/result.h"

#include "clients/base64.h"
#include "clients/serve.h"

#include <ctype.h>
#include <string.h>

static bool is_part_of_element(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.' || (c & 0x80);
}

static json_t *split(const char *text, size_t size) {
    json_t *elements = json_array();
    for (size_t start = 0, end = 0; start < size; start = end + 1) {
        for (end = start; end < size && is_part_of_element(text[end]);)
            end++;
        if (end > start)
            json_array_append_new(elements, fl_client_value(text + start, end - start));
    }
    return elements;
}

json_t *fl_result_convert(const char *type, const json_t *captured) {
    const char *text = json_string_value(captured);
    size_t size = json_string_length(captured);
    if (strcmp(type, "list") == 0)
        return split(text, size);
    if (!text)
        return json_null();
    if (strcmp(type, "json") == 0)
        return json_loadb(text, size, JSON_DECODE_ANY, NULL);
    if (strcmp(type, "text") == 0)
        return fl_client_value(text, size);
    struct fl_buffer bytes = {0};
    json_t *value =
        fl_base64_decode(&bytes, text, size) ? fl_client_value(bytes.data, bytes.size) : NULL;
    fl_buffer_free(&bytes);
    return value;
}
