/* replica.h: the state of a node that holds data, and the parts of the protocol that share it.
 * One thread does everything, and waits for the disk. */
#ifndef BACKUPKV_REPLICA_H
#define BACKUPKV_REPLICA_H

#include "view.h"

extern struct replica {
    uint32_t self;
    uint32_t epoch;     /* Durable. Messages of earlier epochs are refused. */
    uint32_t primary;   /* Of that epoch, or 0 if unknown. */
    struct view view;   /* The latest that this process has heard of. */
    uint32_t proposed;  /* The set that a primary has asked for and not yet been granted, or 0. */
    struct store store; /* Entries are applied as they commit, so its index is the commit index. */
    int64_t tick_ms;    /* When replica_tick is due. */
} replica;

static inline bool is_primary(void) {
    return replica.primary == replica.self;
}

/* replica.c */
/* Reads the files `epoch`, `snapshot` and `log`. */
void replica_start(uint32_t self);
void replica_receive(const struct message *message);
void replica_tick(void);
void replica_ping(void);
/* Applies the log up to `index`, if it has not yet. */
void replica_commit(uint32_t index);
/* Durably puts `snapshot` in place of the store and the log. */
void replica_reset(const struct store *snapshot);

/* primary.c */
void primary_start(void);
void primary_tick(void);
void primary_on_reply(const struct header *reply);
/* Commits and answers all that the replicas in sync now allow. */
void primary_advance(void);
/* Gives the entry the next index, and replicates it. */
void primary_append(struct entry entry);
/* Asks the backups whether this node is still their primary. Returns the number of that round. */
uint32_t primary_start_round(void);
/* Whether the store has every write that was acknowledged before that round began. */
bool primary_may_read(uint32_t round);

/* backup.c */
/* Takes an APPEND or a SNAPSHOT of this epoch or an earlier one. */
void backup_receive(const struct message *message);

#endif
