/* connection.h: clients that send a line, and get a line back before their next is looked at. */
#ifndef KV_CONNECTION_H
#define KV_CONNECTION_H

#include <uv.h>

struct connection;

/* Must call connection_reply exactly once, now or later. The connection lasts until then. */
typedef void request_handler(struct connection *connection, const char *line);

/* Returns 0 or a libuv error. */
int connection_listen(uv_loop_t *loop, int port, request_handler *handler);

void connection_reply(struct connection *connection, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
