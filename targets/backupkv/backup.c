/* backup.c: following the primary's log, or taking its state. */
#include "../raftkv/log.h"
#include "../raftkv/system.h"
#include "replica.h"
#include "sdk/faultline.h"

/* Whether this node's log is the primary's up to that entry. What is committed always is. */
static bool agrees(uint32_t index, uint32_t epoch) {
    return index <= replica.store.index || log_has(index, epoch);
}

static void on_append(const struct message *message, struct header *reply) {
    const struct header *header = &message->header;
    if (!agrees(header->index, header->index_term)) {
        reply->index = replica.store.index;
        return;
    }
    uint32_t count = header->size / sizeof(struct entry);
    for (const struct entry *entry = message->entries; entry < message->entries + count; entry++) {
        if (agrees(entry->index, entry->term))
            continue;
        if (entry->index <= log_last())
            FAULTLINE_EVENT("truncated", "epoch", replica.epoch, "index", entry->index);
        log_put(entry);
    }
    log_sync();
    reply->ok = true;
    reply->index = header->index + count;
    replica_commit(MIN(header->commit, reply->index));
}

static void on_snapshot(const struct store *snapshot, struct header *reply) {
    if (!agrees(snapshot->index, snapshot->term)) {
        replica_reset(snapshot);
        FAULTLINE_EVENT("installed", "epoch", replica.epoch, "index", snapshot->index);
    }
    reply->ok = true;
    reply->index = snapshot->index;
    replica_commit(snapshot->index);
}

void backup_receive(const struct message *message) {
    const struct header *header = &message->header;
    struct header reply = {.type = APPEND_REPLY, .term = replica.epoch};
    if (header->term == replica.epoch) {
        replica.primary = header->from;
        /* A backup has nothing to ask the view server while its primary speaks. */
        replica.tick_ms = monotonic_ms() + SILENCE_MS;
        reply.round = header->round;
        if (header->type == APPEND)
            on_append(message, &reply);
        else
            on_snapshot(&message->snapshot, &reply);
    }
    peers_send(header->from, reply, NULL);
}
