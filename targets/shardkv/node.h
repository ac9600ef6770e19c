/* node.h: one node's state, and the parts of the server that share it.
 * Transactions use two-phase commit with presumed abort. Each shard is a participant with one lock,
 * for which nobody waits. One thread does everything, and waits for the disk. */
#ifndef SHARDKV_NODE_H
#define SHARDKV_NODE_H

#include "peers.h"
#include "targets/raftkv/clients.h"

enum {
    TICK_MS = 50, /* What has had no answer is sent again at each tick. */
    VOTE_TIMEOUT_MS = 150,
    INQUIRY_MS = 250, /* A participant asks for the outcome after this long. */
    MOVE_TIMEOUT_MS = 300,
    TRANSACTIONS_MAX = 64,
    OPENING_BALANCE = 100,
};

/* What a node has on disk about a shard. */
struct shard {
    uint32_t number;
    enum {
        ABSENT,
        STAGED, /* It holds a clone, which may never be handed over. */
        OWNED,
        LEAVING, /* It has given the shard up, and the recipient may not know yet. */
    } state;
    uint32_t owner, epoch; /* Each move starts a new epoch. */
    uint32_t changed;      /* A bit for each slot that a commit has changed since the last clone. */
    uint64_t move;         /* The id of the move, if STAGED or LEAVING. */
    int32_t balances[SLOTS];
    uint64_t prepared; /* The id of the transaction that holds the lock, or 0. */
    int32_t changes[SLOTS];
    uint64_t last_committed[NODES]; /* For each coordinator. It bars a late copy of a PREPARE. */
};

/* What a coordinator has on disk about a transaction that it has committed. */
struct decision {
    uint64_t id;
    uint32_t voters[SHARDS]; /* For each shard, the node that has yet to acknowledge it, or 0. */
};

struct transaction {
    enum { UNUSED, VOTING, COMMITTING } state;
    struct decision decision;
    uint32_t shards; /* A bit for each participant. */
    bool is_read;
    int32_t amounts[SHARDS][SLOTS]; /* The changes. For a read, votes put the balances here. */
    int64_t began_ms;
};

extern struct node {
    uint32_t self;
    uint32_t incarnation; /* Counts the node's starts. */
    int64_t now_ms;
    struct shard shards[SHARDS];
    int64_t prepared_ms[SHARDS]; /* 0 for a lock that was recovered from the log. */
    struct transaction transactions[TRANSACTIONS_MAX];
    /* The latest owners that it has heard of. */
    struct route {
        uint32_t owner, epoch;
    } routes[SHARDS];
} node;

#define EACH_SHARD(shard) \
    for (struct shard *shard = node.shards; (shard) < node.shards + SHARDS; (shard)++)
#define EACH_TRANSACTION(each)                         \
    for (struct transaction *each = node.transactions; \
         (each) < node.transactions + TRANSACTIONS_MAX; (each)++)

/* The ids of one node only grow, if `serial` does while the process lives. */
static inline uint64_t make_id(uint32_t serial) {
    return (uint64_t)node.self << 56 | (uint64_t)node.incarnation << 32 | serial;
}

static inline uint32_t maker_of(uint64_t id) {
    return id >> 56;
}

/* wal.c: the write-ahead log. Change the state first and save it then, because a full log is
 * replaced by a checkpoint of the state. A LAZY record is durable with the next SYNCED one. */
enum durability { LAZY, SYNCED };
/* Recovers the state. The log is full at `threshold` records. */
void wal_open(uint32_t threshold);
void wal_save_shard(const struct shard *shard, enum durability durability);
void wal_save_decision(const struct decision *decision, enum durability durability);

/* coordinator.c */
void coordinator_read(struct client *client);
void coordinator_transfer(struct client *client, uint32_t from, uint32_t to, int32_t amount);
/* Takes over a record of the log. */
void coordinator_recover(const struct decision *decision);
void coordinator_receive(const struct message *message);
bool coordinator_is_waiting(void);
void coordinator_tick(void);

/* participant.c */
void participant_receive(const struct message *message);
bool participant_is_waiting(void);
void participant_tick(void);

/* move.c */
void move_start(struct client *client, struct shard *shard, uint32_t recipient);
/* To be called once the state is recovered. */
void move_recover(void);
/* To be called when a transaction has released the shard. */
void move_on_unlock(struct shard *shard);
void move_receive(const struct message *message);
bool move_is_waiting(void);
void move_tick(void);

#endif
