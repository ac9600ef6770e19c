/* json.h: two conveniences for those who write JSON. */
#ifndef FL_HISTORY_JSON_H
#define FL_HISTORY_JSON_H

#include "proto/base/buffer.h"

#include <jansson.h>

/* A new string. Text that is not UTF-8, as a server may send, is made printable first. */
json_t *fl_json_from_text(const char *text);

/* Appends any value, compactly. `flags` are further ones of Jansson's, or 0. */
void fl_json_dump(struct fl_buffer *out, const json_t *value, size_t flags);

#endif
