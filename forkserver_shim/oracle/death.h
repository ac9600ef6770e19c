/* death.h: the end of a process, in words and as a signature. */
#ifndef FL_ORACLE_DEATH_H
#define FL_ORACLE_DEATH_H

#include "proto/base/buffer.h"
#include "sim/observer.h"

/* False for a child that ends in an everyday way, and for a program that leaves a daemon behind. */
bool fl_death_matters(const struct fl_sim_exit *exit);

/* Appends "died of SIGSEGV" or "exited with status 1". */
void fl_death_describe(const struct fl_sim_exit *exit, struct fl_buffer *text);
/* Appends the innermost frames, each indented after a newline. */
void fl_death_stack(const struct fl_sim_exit *exit, struct fl_buffer *text);
/* `complaint` is a last line of the log that tells why it exited, or NULL. */
void fl_death_signature(const struct fl_sim_exit *exit, const char *complaint,
                        struct fl_buffer *signature);

#endif
