/* text.h: the form that people read and write, described in docs/schedules.md. */
#ifndef FL_PROTO_TEXT_H
#define FL_PROTO_TEXT_H

#include "proto/schedule.h"

/* Fills the empty `schedule`. On error it stays empty, and the message starts with the line. */
int fl_text_parse(const char *text, size_t size, struct fl_schedule *schedule,
                  struct fl_error *err);

/* Appends the whole schedule, so that fl_text_parse gives it back. */
void fl_text_print(const struct fl_schedule *schedule, struct fl_buffer *text);
/* Appends one step, without a newline. */
void fl_text_print_step(const struct fl_step *step, struct fl_buffer *text);

#endif
