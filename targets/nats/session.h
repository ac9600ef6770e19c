/* session.h: requests and replies over the NATS client protocol. */
#ifndef NATS_SESSION_H
#define NATS_SESSION_H

#include "clients/remote.h"

/* Set the connection's address and port, and zero the rest. */
struct session {
    struct fl_remote connection;
    char inbox[64]; /* Replies come to its subjects, which are numbered. */
    long long sent; /* The number of the next request. */
    struct fl_buffer queued;
    size_t queued_count;
};

/* Returns -1 if it cannot connect. Call it before queueing. */
int session_open(struct session *session, struct fl_client_call *call);

void session_queue(struct session *session, const char *subject, const char *payload);

/* Sends what is queued, and appends to the empty array `replies` the JSON that each request was
 * answered with, in the requests' order. Fail means that a lone request reached nobody. */
enum fl_answer session_flush(struct session *session, json_t *replies, struct fl_client_call *call);

#endif
