/* participant.c: a shard's side of two-phase commit. */
#include "node.h"

#include <string.h>

static bool can_prepare(const struct shard *shard, const struct message *request) {
    for (int slot = 0; slot < SLOTS; slot++) {
        if (shard->balances[slot] + request->amounts[slot] < 0)
            return false;
    }
    return !shard->prepared && request->id > shard->last_committed[request->from - 1];
}

static void on_prepare(struct shard *shard, struct message request) {
    if (shard->state != OWNED) {
        request.owner = shard->owner;
        request.epoch = shard->epoch;
        peers_answer(request, NOT_OWNER);
        return;
    }
    if (can_prepare(shard, &request)) {
        shard->prepared = request.id;
        memcpy(shard->changes, request.amounts, sizeof shard->changes);
        node.prepared_ms[shard->number] = node.now_ms;
        wal_save_shard(shard, SYNCED);
    }
    memcpy(request.amounts, shard->balances, sizeof request.amounts);
    peers_answer(request, shard->prepared == request.id ? VOTE_YES : VOTE_NO);
}

static void finish(struct shard *shard, bool commits) {
    if (commits) {
        for (int slot = 0; slot < SLOTS; slot++) {
            shard->balances[slot] += shard->changes[slot];
            if (shard->changes[slot] != 0)
                shard->changed |= 1U << slot;
        }
        shard->last_committed[maker_of(shard->prepared) - 1] = shard->prepared;
    }
    shard->prepared = 0;
    /* If an abort is lost, an inquiry brings it back. A commit may be forgotten by then. */
    wal_save_shard(shard, commits ? SYNCED : LAZY);
    move_on_unlock(shard);
}

void participant_receive(const struct message *message) {
    struct shard *shard = &node.shards[message->shard];
    if (message->type == PREPARE)
        on_prepare(shard, *message);
    else if (shard->prepared == message->id)
        finish(shard, message->type == COMMIT);
    if (message->type == COMMIT)
        peers_answer(*message, COMMITTED);
}

bool participant_is_waiting(void) {
    EACH_SHARD (shard) {
        if (shard->prepared)
            return true;
    }
    return false;
}

void participant_tick(void) {
    EACH_SHARD (shard) {
        int64_t since_ms = node.prepared_ms[shard->number];
        if (!shard->prepared || (since_ms && node.now_ms - since_ms < INQUIRY_MS))
            continue;
        peers_send(
            maker_of(shard->prepared),
            (struct message){.type = INQUIRE, .shard = shard->number, .id = shard->prepared});
    }
}
