/* json.c: values as JSON text. Sets and sequences are arrays, and other functions are objects. */
#include "tla/community/community.h"

#include <string.h>

enum { TEXT_BYTES_MAX = 1 << 20 };

static void write_string(struct fl_buffer *json, const char *text, size_t size) {
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    fl_buffer_printf(json, "\"");
    for (size_t i = 0; i < size; i++) {
        const char *special = text[i] ? strchr(plain, text[i]) : NULL;
        if (special)
            fl_buffer_printf(json, "\\%c", escaped[special - plain]);
        else if ((unsigned char)text[i] < ' ')
            fl_buffer_printf(json, "\\u%04x", (unsigned)text[i]);
        else
            fl_buffer_append(json, &text[i], 1);
    }
    fl_buffer_printf(json, "\"");
}

static void write_key(struct fl_buffer *json, tla_value key) {
    if (tla_kind(key) == TLA_STRING) {
        write_string(json, tla_text(key), tla_count(key));
    } else {
        struct fl_buffer text = {0};
        tla_format(&text, key, TEXT_BYTES_MAX);
        write_string(json, text.data, text.size);
        fl_buffer_free(&text);
    }
    fl_buffer_printf(json, ":");
}

static void write_value(struct fl_buffer *json, tla_value value);

/* As an object, a sequence has keys from 0. */
static void write_items(struct fl_buffer *json, tla_value value, bool object) {
    fl_buffer_printf(json, "%c", object ? '{' : '[');
    for (size_t i = 0; i < tla_count(value) && json->size < TEXT_BYTES_MAX; i++) {
        fl_buffer_printf(json, "%s", i ? "," : "");
        if (object)
            write_key(json,
                      tla_kind(value) == TLA_TUPLE ? tla_integer((int64_t)i) : tla_key(value, i));
        write_value(json, tla_items(value)[i]);
    }
    fl_buffer_printf(json, "%c", object ? '}' : ']');
}

static void write_value(struct fl_buffer *json, tla_value value) {
    enum tla_kind kind = tla_kind(value);
    if (kind == TLA_BOOLEAN)
        fl_buffer_printf(json, "%s", value == TLA_TRUE ? "true" : "false");
    else if (kind == TLA_INTEGER)
        tla_format(json, value, TEXT_BYTES_MAX);
    else if (kind == TLA_STRING || kind == TLA_MODEL)
        write_string(json, tla_text(value), tla_count(value));
    else
        write_items(json, value, kind == TLA_FUNCTION);
}

static tla_value as_json(struct tla *tla, tla_value value, bool object) {
    /* Before the buffer has memory, as this may fail. */
    char *room = tla_scratch(tla, TEXT_BYTES_MAX);
    struct fl_buffer json = {0};
    if (object)
        write_items(&json, value, true);
    else
        write_value(&json, value);
    return tla_string_from(tla, room, TEXT_BYTES_MAX, &json);
}

static tla_value to_json(const struct tla_call *call) {
    return as_json(call->tla, tla_argument(call, 0), false);
}

static tla_value to_array(const struct tla_call *call) {
    tla_value value = tla_argument(call, 0);
    return as_json(call->tla, tla_is_function(value) ? value : tla_argument_as(call, 0, TLA_SET),
                   false);
}

static tla_value to_object(const struct tla_call *call) {
    return as_json(call->tla, tla_argument_as(call, 0, TLA_FUNCTION), true);
}

const struct tla_override tla_json_overrides[] = {
    {"Json", "ToJson", "0", to_json},
    {"Json", "ToJsonArray", "0", to_array},
    {"Json", "ToJsonObject", "0", to_object},
    {0},
};
