/* unreached.h: the code that a campaign has not reached, for people and for programs. */
#pragma once

#include "base/buffer.h"
#include "campaign/tally.h"

/* The value of `code` in docs/coverage.md, with at most `limit` functions in each list. It is
 * JSON's null if the campaign has recorded no blocks. A map that cannot be read is reported within
 * it. */
json_t *fl_unreached_json(const struct fl_tally *tally, size_t limit);
/* Appends that value as printable text, after an empty line; or nothing for null. */
void fl_unreached_append(const json_t *code, struct fl_buffer *text);
