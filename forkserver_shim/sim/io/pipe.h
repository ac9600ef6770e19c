/* pipe.h: pipes. */
#ifndef FL_SIM_IO_PIPE_H
#define FL_SIM_IO_PIPE_H

#include "sim/io/file.h"

void fl_pipe_create(int flags, struct fl_file **reader, struct fl_file **writer);
/* Writes from outside the machine, beyond the capacity if need be. */
void fl_pipe_feed(struct fl_file *writer, const void *bytes, size_t size);
/* Sets the capacity unless `size` is 0, and returns it. -EBADF if the file is no pipe. */
long fl_pipe_capacity(struct fl_file *file, size_t size);

#endif
