/* peers.h: messages between nodes, one in each UDP datagram. They may be lost, repeated or out of
 * order. target.yaml describes the same layout. */
#ifndef SHARDKV_PEERS_H
#define SHARDKV_PEERS_H

#include <stdbool.h>
#include <stdint.h>

/* Nodes count from 1. Account A is in the slot A / SHARDS of the shard A % SHARDS. */
enum { NODES = 3, SHARDS = 4, SLOTS = 2, ACCOUNTS = SHARDS * SLOTS };

enum message_type {
    /* From a coordinator to a participant. */
    PREPARE = 1,
    COMMIT,
    ABORT,
    /* From a participant to a coordinator. */
    VOTE_YES,
    VOTE_NO,
    NOT_OWNER,
    COMMITTED,
    INQUIRE,
    /* Between the donor and the recipient of a shard. */
    CLONE,
    CLONED,
    HAND_OVER,
    ADOPTED,
};

struct message {
    uint32_t type, from, shard;
    uint32_t epoch; /* NOT_OWNER, and those of a move. */
    uint64_t id;    /* Of the transaction or the move. */
    uint32_t owner; /* NOT_OWNER: the owner in that epoch. */
    uint32_t slots; /* HAND_OVER: a bit for each of the amounts that is given. */
    /* PREPARE: the changes. VOTE_YES, CLONE and HAND_OVER: the balances. */
    int32_t amounts[SLOTS];
    uint64_t last_committed[NODES]; /* HAND_OVER: as in `struct shard`. */
};

/* Takes the IPv4 addresses of all nodes, in order and joined by commas. False for a bad list. */
bool peers_parse(char *list);
/* Binds the address of `self`, and returns the socket to wait on. All nodes use the same port. */
int peers_open(uint32_t self, uint16_t port);
const char *peers_host(uint32_t node);

/* Fills in `from`. A node may send to itself. */
void peers_send(uint32_t node, struct message message);
/* Answers with another type, and otherwise the same fields. */
void peers_answer(struct message request, enum message_type type);
/* False if no well-formed message was waiting. */
bool peers_receive(struct message *message);

#endif
