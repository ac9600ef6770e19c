/* view.h: the view server, which names the primary and the replicas that are in sync.
 * Every replica in sync has every committed entry, so any one of them can take over. */
#ifndef BACKUPKV_VIEW_H
#define BACKUPKV_VIEW_H

#include "../raftkv/peers.h"

/* The replicas are nodes 1 to REPLICAS. */
enum { REPLICAS = 3, VIEW_SERVER = REPLICAS + 1 };
enum { HEARTBEAT_MS = 60, SILENCE_MS = 200 /* After this, a node is taken for dead. */ };

/* The datagrams are raftkv's, with the epoch as the term. These two take the place of its votes,
 * and carry the structures below. */
enum { PING = VOTE_REQUEST, VIEW = VOTE_REPLY };

struct view {
    uint32_t epoch;   /* Grows each time that a primary is named. */
    uint32_t version; /* Grows with every change. */
    uint32_t primary;
    uint32_t in_sync; /* A set of nodes, with the primary in it. */
};

struct ping {
    uint32_t version; /* Of the latest view that the sender has. */
    uint32_t is_primary;
    uint32_t proposed; /* The set that a primary wants in sync after that version, or 0. */
};

/* Reads the file `view`. */
void view_server_start(void);
void view_server_receive(const struct message *message);

#endif
