/* primary.c: replication to the backups, and the choice of those that are in sync. */
#include "../raftkv/log.h"
#include "../raftkv/system.h"
#include "planted.h"
#include "replica.h"
#include "requests.h"
#include "sdk/faultline.h"

#define EACH_BACKUP(node)                                 \
    for (uint32_t node = 1; (node) <= REPLICAS; (node)++) \
        if ((node) != replica.self)

static struct progress {
    uint32_t next, match;
    uint32_t round; /* The latest that it has answered. */
    int64_t heard_ms;
} progress[REPLICAS + 1];

static uint32_t first_index; /* Of this epoch. Earlier primaries committed nothing from here on. */
static uint32_t last_round;
static int64_t broadcast_ms;

/* The view server may have granted a proposal already, so either set may hold the successor. */
static uint32_t possible_successors(void) {
    return replica.view.in_sync | replica.proposed;
}

static void replicate(uint32_t node) {
    struct header header = {
        .term = replica.epoch, .commit = replica.store.index, .round = last_round};
    uint32_t next = progress[node].next;
    if (next <= log_base()) {
        header.type = SNAPSHOT;
        header.index = replica.store.index;
        header.index_term = replica.store.term;
        header.size = store_size(&replica.store);
        peers_send(node, header, &replica.store);
        return;
    }
    struct entry entries[BATCH_MAX];
    uint32_t count = MIN(log_last() + 1 - next, BATCH_MAX);
    for (uint32_t i = 0; i < count; i++)
        entries[i] = *log_entry(next + i);
    header.type = APPEND;
    header.index = next - 1;
    header.index_term = log_term(next - 1);
    header.size = count * sizeof *entries;
    peers_send(node, header, entries);
}

static void broadcast(void) {
    broadcast_ms = monotonic_ms();
    EACH_BACKUP (node)
        replicate(node);
}

void primary_advance(void) {
    uint32_t index = log_last();
    EACH_BACKUP (node) {
        if (possible_successors() & NODE_BIT(node))
            index = MIN(index, progress[node].match);
    }
    replica_commit(index);
    requests_serve_reads();
}

void primary_append(struct entry entry) {
    entry.index = log_last() + 1;
    entry.term = replica.epoch;
    log_put(&entry);
    /* The backups write while this node syncs. */
    broadcast();
    log_sync();
    primary_advance();
}

void primary_start(void) {
    replica.primary = replica.self;
    first_index = log_last() + 1;
    EACH_BACKUP (node)
        progress[node] = (struct progress){.next = first_index, .heard_ms = monotonic_ms()};
    FAULTLINE_EVENT("primary", "epoch", replica.epoch, "last", log_last(), "in_sync",
                    replica.view.in_sync);
    primary_append((struct entry){.kind = ENTRY_EMPTY});
}

uint32_t primary_start_round(void) {
    last_round++;
    broadcast();
    return last_round;
}

bool primary_may_read(uint32_t round) {
    uint32_t asked =
        planted(BUG_READ_IGNORES_JOINER) ? replica.view.in_sync : possible_successors();
    EACH_BACKUP (node) {
        if (asked & NODE_BIT(node) && progress[node].round < round)
            return false;
    }
    return replica.store.index >= first_index;
}

/* One at a time. Every ping repeats it, until a later view comes. */
static bool propose(uint32_t in_sync) {
    if (replica.proposed || in_sync == replica.view.in_sync)
        return false;
    replica.proposed = in_sync;
    FAULTLINE_EVENT("proposed", "epoch", replica.epoch, "set", in_sync);
    return true;
}

void primary_tick(void) {
    int64_t now_ms = monotonic_ms();
    uint32_t in_sync = replica.view.in_sync;
    EACH_BACKUP (node) {
        if (now_ms - progress[node].heard_ms > SILENCE_MS)
            in_sync &= ~NODE_BIT(node);
    }
    propose(in_sync);
    if (now_ms - broadcast_ms >= HEARTBEAT_MS)
        broadcast();
}

static bool has_caught_up(const struct progress *backup) {
    return backup->match >= replica.store.index &&
           (backup->match >= first_index || planted(BUG_JOIN_AT_COMMIT));
}

void primary_on_reply(const struct header *reply) {
    struct progress *backup = &progress[reply->from];
    uint32_t next = backup->next;
    backup->heard_ms = monotonic_ms();
    if (reply->ok) {
        backup->round = MAX(backup->round, reply->round);
        backup->match = MAX(backup->match, reply->index);
        backup->next = MAX(next, backup->match + 1);
    } else {
        backup->next = MAX(MIN(next, reply->index + 1), backup->match + 1);
    }
    if (backup->next != next && backup->next <= log_last())
        replicate(reply->from);
    if (reply->ok && has_caught_up(backup) && propose(replica.view.in_sync | NODE_BIT(reply->from)))
        replica_ping();
    primary_advance();
}
