/* channel.h: one client program as a job of the simulation, with one request open at a time.
 * It starts the program when first asked, and again after the program has hung. */
#ifndef FL_WORKLOAD_CHANNEL_H
#define FL_WORKLOAD_CHANNEL_H

#include "target/target.h"
#include "workload/reply.h"

enum { FL_REPLY_BYTES_MAX = 16 << 20 };

/* Both are called from actions. Pointers last only for the call. */
struct fl_channel_owner {
    void *context;
    /* Once for each request. A program that hangs gives `info`. */
    void (*answered)(void *context, const struct fl_reply *reply);
    /* The program did not start, ended, or broke the protocol. Nothing is called afterwards. */
    void (*broke)(void *context, const char *how);
};

struct fl_channel;

/* `command` must outlive the channel, and the simulation must not run after it is destroyed. */
struct fl_channel *fl_channel_create(struct fl_sim *sim, int machine,
                                     const struct fl_command_line *command,
                                     struct fl_channel_owner owner);
void fl_channel_destroy(struct fl_channel *channel);

/* From an action, with no request open. Sends `request` with `id` and `timeout_ms` added. */
void fl_channel_ask(struct fl_channel *channel, json_t *request, int64_t timeout_ns);

/* From the observer. Each ignores jobs that are not the channel's. */
void fl_channel_output(struct fl_channel *channel, int job, int stream, const char *bytes,
                       size_t size);
void fl_channel_exited(struct fl_channel *channel, const struct fl_sim_exit *exit);

#endif
