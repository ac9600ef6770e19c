#include "connection.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT_SIZE = 1024, BACKLOG = 64 };

struct connection {
    uv_tcp_t socket;
    uv_write_t write;
    char input[INPUT_SIZE];
    size_t size;
    char *reply;
    bool busy;  /* From a request until its reply is written. */
    bool ended; /* The client has gone. */
};

static uv_tcp_t listener;
static request_handler *handle_request;

static void on_closed(uv_handle_t *socket) {
    free(socket->data);
}

static void serve_next(struct connection *connection) {
    if (connection->busy)
        return;
    if (connection->ended) {
        uv_close((uv_handle_t *)&connection->socket, on_closed);
        return;
    }
    char *newline = memchr(connection->input, '\n', connection->size);
    if (!newline)
        return;
    *newline = '\0';
    connection->busy = true;
    handle_request(connection, connection->input);
    connection->size -= (size_t)(newline + 1 - connection->input);
    memmove(connection->input, newline + 1, connection->size);
}

/* The next request starts here, so that none reaches libraft from inside its own callback. */
static void on_written(uv_write_t *write, int status) {
    struct connection *connection = write->data;
    free(connection->reply);
    connection->busy = false;
    connection->ended |= status != 0;
    serve_next(connection);
}

void connection_reply(struct connection *connection, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&connection->reply, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    connection->reply[length] = '\n';
    uv_buf_t bytes = uv_buf_init(connection->reply, (unsigned)length + 1);
    connection->write.data = connection;
    if (uv_write(&connection->write, (uv_stream_t *)&connection->socket, &bytes, 1, on_written))
        on_written(&connection->write, UV_EPIPE);
}

/* A full buffer offers no room, which ends the connection with UV_ENOBUFS. */
static void on_room_wanted(uv_handle_t *socket, size_t suggested, uv_buf_t *room) {
    struct connection *connection = socket->data;
    (void)suggested;
    *room = uv_buf_init(connection->input + connection->size, INPUT_SIZE - connection->size);
}

static void on_read(uv_stream_t *socket, ssize_t count, const uv_buf_t *room) {
    struct connection *connection = socket->data;
    (void)room;
    if (count < 0) {
        connection->ended = true;
        uv_read_stop(socket);
    } else {
        connection->size += (size_t)count;
    }
    serve_next(connection);
}

static void on_connected(uv_stream_t *from, int status) {
    if (status != 0)
        return;
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        abort();
    uv_stream_t *socket = (uv_stream_t *)&connection->socket;
    uv_tcp_init(from->loop, &connection->socket);
    socket->data = connection;
    if (uv_accept(from, socket) != 0 || uv_read_start(socket, on_room_wanted, on_read) != 0)
        uv_close((uv_handle_t *)socket, on_closed);
}

int connection_listen(uv_loop_t *loop, int port, request_handler *handler) {
    struct sockaddr_in address;
    handle_request = handler;
    uv_ip4_addr("0.0.0.0", port, &address);
    uv_tcp_init(loop, &listener);
    int error = uv_tcp_bind(&listener, (const struct sockaddr *)&address, 0);
    return error ? error : uv_listen((uv_stream_t *)&listener, BACKLOG, on_connected);
}
