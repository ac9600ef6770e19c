/* json.h: the few conveniences that a campaign's files need on top of Jansson. */
#ifndef FL_CAMPAIGN_JSON_H
#define FL_CAMPAIGN_JSON_H

#include "proto/names.h"

#include <jansson.h>

/* Unlike json_string, it takes any bytes, and makes them printable. */
json_t *fl_json_string(const char *text);
json_t *fl_json_strings(const struct fl_names *names);
/* "" for anything but a string. */
const char *fl_json_text(const json_t *value);
/* Appends `value` and a newline, and gives up the reference to it. */
void fl_json_append(struct fl_buffer *text, json_t *value, size_t flags);

#endif
