/* clients.h: TCP connections that carry one line at a time each way. */
#ifndef RAFTKV_CLIENTS_H
#define RAFTKV_CLIENTS_H

#include "store.h"

#include <poll.h>

enum { CLIENTS_MAX = 64, REQUEST_SIZE = 128 };

struct client {
    bool is_open;
    int socket;
    char input[REQUEST_SIZE];
    size_t input_size;

    /* What its request waits for: an entry to commit, and for a read also a round. */
    enum { IDLE, AWAITS_ENTRY, AWAITS_READ } state;
    uint32_t index, round;
    char key[WORD_SIZE];
};

extern struct client clients[CLIENTS_MAX];
#define EACH_CLIENT(client) \
    for (struct client * (client) = clients; (client) < clients + CLIENTS_MAX; (client)++)

void clients_listen(const char *host, uint16_t port);

/* Fills in at most CLIENTS_MAX + 1 sockets to wait on, and returns their number. */
size_t clients_watch(struct pollfd *watched);
/* Takes them back after poll, and passes each whole line to `handle` once its client is idle. */
void clients_serve(const struct pollfd *watched, size_t count,
                   void (*handle)(struct client *client, char *line));

/* Sends a line, and makes the client idle. One that does not read its replies is dropped. */
void client_reply(struct client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
