/* wire.h: the form that AFL's tools work on; schedule.proto gives the layout.
 * Decoding is strict: it accepts only bytes that encoding can give, but for afl-tmin's marks. */
#pragma once

#include "proto/schedule.h"

enum { FL_WIRE_STEP_BYTES = 32 };

/* Appends to `bytes`. Fails for an invalid step, or too many steps, names or bytes. */
int fl_wire_encode(const struct fl_schedule *schedule, struct fl_buffer *bytes,
                   struct fl_error *err);
/* Fills the empty `schedule`. On error it stays empty. */
int fl_wire_decode(const void *bytes, size_t size, struct fl_schedule *schedule,
                   struct fl_error *err);
/* True if the bytes start as the wire form does, which no text schedule can. */
bool fl_wire_detect(const void *bytes, size_t size);
/* True if they have no marks and pass the checks for damage, which is much quicker than decoding.
 */
bool fl_wire_is_intact(const void *bytes, size_t size);

/* Encodes into a file, which it replaces in one step. */
int fl_wire_save(const struct fl_schedule *schedule, const char *path, struct fl_error *err);
