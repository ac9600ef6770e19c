/* Linux AIO's contexts and events. */
#include "sim/io/aio.h"
#include "sim/syscalls/table.h"

enum { EVENTS_MAX = 65536, EVENTS_MIN = 128, ID_STEP = 8, CONTEXTS_MAX = 256 };

static struct fl_aio_context *find(const struct fl_process *process, uint64_t id) {
    FL_EACH (context, &process->aio_contexts) {
        if ((*context)->id == id)
            return *context;
    }
    return NULL;
}

static long on_io_setup(struct fl_call *call) {
    unsigned events = (unsigned)call->arg[0];
    uint64_t id;
    FL_TRY(fl_get(call, call->arg[1], &id, sizeof id));
    if (events == 0 || id != 0)
        return -EINVAL;
    if (events > EVENTS_MAX || call->process->aio_contexts.count >= CONTEXTS_MAX)
        return -EAGAIN;
    /* libaio reads the id as a ring of events, and makes the syscall if it finds none there. */
    id = FL_STUB_ZEROES;
    while (find(call->process, id))
        id += ID_STEP;
    FL_TRY(fl_put(call, call->arg[1], &id, sizeof id));
    struct fl_aio_context *context = fl_alloc(sizeof *context);
    *context = (struct fl_aio_context){.id = id,
                                       .capacity = FL_MAX(events, EVENTS_MIN),
                                       .watchers = &call->process->aio_watchers,
                                       .machine = call->machine};
    FL_PUSH(&call->process->aio_contexts, context);
    return 0;
}

static long on_io_destroy(struct fl_call *call) {
    struct fl_aio_context *context = find(call->process, call->arg[0]);
    if (!context)
        return -EINVAL;
    if (context->requests.count > 0) {
        fl_wait_on(call, context->watchers);
        return fl_block(call, FL_UNINTERRUPTIBLE);
    }
    fl_notify(context->watchers, 0);
    FL_FORGET(&call->process->aio_contexts, context);
    fl_aio_destroy(context);
    return 0;
}

static long on_io_submit(struct fl_call *call) {
    struct fl_aio_context *context = find(call->process, call->arg[0]);
    long count = (long)call->arg[1];
    if (!context || count < 0)
        return -EINVAL;
    for (long i = 0; i < count; i++) {
        uint64_t block;
        long result = fl_get(call, call->arg[2] + i * sizeof block, &block, sizeof block);
        if (result == 0)
            result = fl_aio_submit(call, context, block);
        if (result < 0)
            return i > 0 ? i : result;
    }
    return count;
}

static long on_io_getevents(struct fl_call *call) {
    struct fl_aio_context *context = find(call->process, call->arg[0]);
    long least = (long)call->arg[1];
    long most = (long)call->arg[2];
    if (!context || least < 0 || most < least)
        return -EINVAL;
    if ((long)context->events.count < least) {
        if (call->arg[4] && !call->resumed) {
            int64_t timeout = fl_get_time(call, call->arg[4]);
            FL_TRY(timeout);
            fl_set_timeout(call, timeout);
        }
        if (fl_time_left(call) > 0) {
            fl_wait_on(call, context->watchers);
            return fl_block(call, FL_INTERRUPTIBLE);
        }
    }
    size_t count = FL_MIN(context->events.count, (size_t)most);
    FL_TRY(fl_put(call, call->arg[3], context->events.items, count * sizeof(struct io_event)));
    for (size_t i = 0; i < count; i++)
        FL_REMOVE(&context->events, 0);
    return (long)count;
}

/* Linux cannot cancel a request for a regular file either. */
static long on_io_cancel(struct fl_call *call) {
    (void)call;
    return -EINVAL;
}

static const struct fl_syscall calls[] = {
    {SYS_io_setup, on_io_setup},   {SYS_io_destroy, on_io_destroy},
    {SYS_io_submit, on_io_submit}, {SYS_io_getevents, on_io_getevents},
    {SYS_io_cancel, on_io_cancel},
};
const struct fl_family fl_family_aio = {calls, FL_COUNT(calls)};
