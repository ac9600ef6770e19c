#include "sim/io/counters.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#define COUNT_MAX (UINT64_MAX - 1)

struct counter {
    struct fl_file file;
    uint64_t count;
    bool semaphore;
    struct fl_alarm alarm;
};

static void add(void *owner, uint64_t amount) {
    struct counter *counter = owner;
    counter->count += FL_MIN(amount, COUNT_MAX - counter->count);
    fl_notify(&counter->file.watchers, POLLIN);
}

static long read_counter(struct fl_file *file, struct fl_transfer *transfer) {
    struct counter *counter = (struct counter *)file;
    uint64_t taken = counter->semaphore ? 1 : counter->count;
    if (transfer->size < sizeof taken)
        return -EINVAL;
    if (counter->count == 0)
        return -EAGAIN;
    counter->count -= taken;
    memcpy(transfer->bytes, &taken, sizeof taken);
    fl_notify(&file->watchers, POLLOUT);
    return sizeof taken;
}

static long write_eventfd(struct fl_file *file, struct fl_transfer *transfer) {
    struct counter *counter = (struct counter *)file;
    uint64_t amount;
    if (transfer->size != sizeof amount)
        return -EINVAL;
    memcpy(&amount, transfer->bytes, sizeof amount);
    if (amount > COUNT_MAX)
        return -EINVAL;
    if (amount > COUNT_MAX - counter->count)
        return -EAGAIN;
    add(counter, amount);
    return sizeof amount;
}

static uint32_t poll_counter(struct fl_file *file) {
    uint64_t count = ((struct counter *)file)->count;
    return (count > 0 ? POLLIN : 0) | (file->type->write && count < COUNT_MAX ? POLLOUT : 0);
}

static void release_timerfd(struct fl_file *file) {
    fl_alarm_cancel(&((struct counter *)file)->alarm);
}

static const struct fl_file_type eventfd_type = {
    .name = "eventfd",
    .read = read_counter,
    .write = write_eventfd,
    .poll = poll_counter,
};

static const struct fl_file_type timerfd_type = {
    .name = "timerfd",
    .read = read_counter,
    .poll = poll_counter,
    .release = release_timerfd,
};

struct fl_file *fl_eventfd_create(uint64_t count, bool semaphore, int flags) {
    struct counter *counter = fl_file_create(sizeof *counter, &eventfd_type, flags | O_RDWR, NULL);
    counter->count = count;
    counter->semaphore = semaphore;
    return &counter->file;
}

bool fl_is_eventfd(const struct fl_file *file) {
    return file && file->type == &eventfd_type;
}

void fl_eventfd_signal(struct fl_file *file) {
    add(file, 1);
}

struct fl_file *fl_timerfd_create(struct fl_clock *clock, enum fl_clock_kind kind, int flags) {
    struct counter *counter = fl_file_create(sizeof *counter, &timerfd_type, flags | O_RDWR, NULL);
    counter->alarm = (struct fl_alarm){.clock = clock, .kind = kind, .ring = add, .owner = counter};
    return &counter->file;
}

struct fl_alarm *fl_timerfd_alarm(struct fl_file *file) {
    return file->type == &timerfd_type ? &((struct counter *)file)->alarm : NULL;
}

void fl_timerfd_clear(struct fl_file *file) {
    ((struct counter *)file)->count = 0;
}
