#include "sim/io/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CAPACITY = 65536, CAPACITY_MAX = 1 << 20 };

struct pipe {
    struct fl_buffer bytes;
    size_t capacity;
    struct fl_file *reader, *writer; /* NULL once closed. */
};

struct pipe_end {
    struct fl_file file;
    struct pipe *pipe;
};

static struct pipe *pipe_of(const struct fl_file *file) {
    return ((const struct pipe_end *)file)->pipe;
}

static size_t room(const struct pipe *pipe) {
    return pipe->capacity - FL_MIN(pipe->capacity, pipe->bytes.size);
}

static long read_pipe(struct fl_file *file, struct fl_transfer *transfer) {
    struct pipe *pipe = pipe_of(file);
    size_t size = FL_MIN(transfer->size, pipe->bytes.size);
    if (size == 0)
        return pipe->writer && transfer->size > 0 ? -EAGAIN : 0;
    bool was_full = room(pipe) < PIPE_BUF;
    memcpy(transfer->bytes, pipe->bytes.data, size);
    fl_buffer_drop(&pipe->bytes, size);
    if (pipe->writer && was_full)
        fl_notify(&pipe->writer->watchers, POLLOUT);
    return (long)size;
}

void fl_pipe_feed(struct fl_file *writer, const void *bytes, size_t size) {
    struct pipe *pipe = pipe_of(writer);
    if (!pipe->reader || size == 0)
        return;
    fl_buffer_append(&pipe->bytes, bytes, size);
    fl_notify(&pipe->reader->watchers, POLLIN);
}

static long write_pipe(struct fl_file *file, struct fl_transfer *transfer) {
    const struct pipe *pipe = pipe_of(file);
    if (transfer->size == 0)
        return 0;
    if (!pipe->reader)
        return -EPIPE;
    size_t size = FL_MIN(transfer->size, room(pipe));
    if (size == 0 || (transfer->message_size <= PIPE_BUF && size < transfer->size))
        return -EAGAIN;
    fl_pipe_feed(file, transfer->bytes, size);
    return (long)size;
}

static uint32_t poll_pipe(struct fl_file *file) {
    const struct pipe *pipe = pipe_of(file);
    if (file == pipe->reader)
        return (pipe->bytes.size > 0 ? POLLIN : 0) | (pipe->writer ? 0 : POLLHUP);
    return (room(pipe) >= PIPE_BUF ? POLLOUT : 0) | (pipe->reader ? 0 : POLLERR);
}

static size_t unread_in_pipe(const struct fl_file *file) {
    return pipe_of(file)->bytes.size;
}

static void release_end(struct fl_file *file) {
    struct pipe *pipe = pipe_of(file);
    struct fl_file *other = file == pipe->reader ? pipe->writer : pipe->reader;
    *(file == pipe->reader ? &pipe->reader : &pipe->writer) = NULL;
    if (other) {
        fl_notify(&other->watchers, POLLHUP);
        return;
    }
    fl_buffer_free(&pipe->bytes);
    free(pipe);
}

static const struct fl_file_type pipe_type = {
    .name = "pipe",
    .mode = S_IFIFO | 0600,
    .read = read_pipe,
    .write = write_pipe,
    .poll = poll_pipe,
    .unread = unread_in_pipe,
    .release = release_end,
};

static struct fl_file *create_end(struct pipe *pipe, int flags) {
    struct pipe_end *end = fl_file_create(sizeof *end, &pipe_type, flags, NULL);
    end->pipe = pipe;
    return &end->file;
}

void fl_pipe_create(int flags, struct fl_file **reader, struct fl_file **writer) {
    struct pipe *pipe = fl_alloc(sizeof *pipe);
    pipe->capacity = DEFAULT_CAPACITY;
    *reader = pipe->reader = create_end(pipe, flags | O_RDONLY);
    *writer = pipe->writer = create_end(pipe, flags | O_WRONLY);
}

long fl_pipe_capacity(struct fl_file *file, size_t size) {
    if (file->type != &pipe_type)
        return -EBADF;
    struct pipe *pipe = pipe_of(file);
    if (size > CAPACITY_MAX)
        return -EPERM;
    if (size > 0 && size < pipe->bytes.size)
        return -EBUSY;
    if (size > 0) {
        for (pipe->capacity = PIPE_BUF; pipe->capacity < size;)
            pipe->capacity *= 2;
        if (pipe->writer)
            fl_notify(&pipe->writer->watchers, POLLOUT);
    }
    return (long)pipe->capacity;
}
