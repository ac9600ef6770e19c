/* move.c: moves a shard from its owner, the donor, to a recipient.
 * The recipient first saves a clone, while transactions go on. Once it has, and the shard is not
 * locked, the donor gives the shard up for good and hands over what has changed since the clone.
 * Until then a timeout or a restart of the donor ends the move. */
#include "bug.h"
#include "node.h"

#include <stdio.h>
#include <string.h>

/* The donor's memory of each shard's move. */
static struct move {
    enum { NO_MOVE, CLONING, DRAINING } phase;
    uint32_t recipient;
    struct message clone;
    int64_t began_ms;
} moves[SHARDS];

static void send_hand_over(const struct shard *shard) {
    struct message message = {.type = HAND_OVER,
                              .shard = shard->number,
                              .epoch = shard->epoch,
                              .id = shard->move,
                              .slots = shard->changed};
    for (int slot = 0; slot < SLOTS; slot++) {
        if (message.slots & 1U << slot)
            message.amounts[slot] = shard->balances[slot];
    }
    memcpy(message.last_committed, shard->last_committed, sizeof message.last_committed);
    peers_send(shard->owner, message);
}

static void set_owner(struct shard *shard, uint32_t owner, uint32_t epoch) {
    shard->owner = owner;
    shard->epoch = epoch;
    if (epoch > node.routes[shard->number].epoch)
        node.routes[shard->number] = (struct route){owner, epoch};
}

static void give_up_if_drained(struct shard *shard) {
    struct move *move = &moves[shard->number];
    if (move->phase != DRAINING || shard->prepared)
        return;
    move->phase = NO_MOVE;
    shard->state = LEAVING;
    shard->move = move->clone.id;
    set_owner(shard, move->recipient, shard->epoch + 1);
    wal_save_shard(shard, SYNCED);
    fprintf(stderr, "handing shard %u over to node %u\n", shard->number, shard->owner);
    send_hand_over(shard);
}

void move_start(struct client *client, struct shard *shard, uint32_t recipient) {
    static uint32_t serial;
    struct move *move = &moves[shard->number];
    if (shard->state != OWNED) {
        client_reply(client, "fail not-owner %s", peers_host(shard->owner));
    } else if (move->phase != NO_MOVE) {
        client_reply(client, "fail already moving");
    } else if (recipient == node.self) {
        client_reply(client, "ok");
    } else {
        *move = (struct move){.phase = CLONING, .recipient = recipient, .began_ms = node.now_ms};
        move->clone = (struct message){
            .type = CLONE, .shard = shard->number, .epoch = shard->epoch, .id = make_id(++serial)};
        shard->changed = 0;
        memcpy(move->clone.amounts, shard->balances, sizeof shard->balances);
        fprintf(stderr, "cloning shard %u to node %u\n", shard->number, recipient);
        peers_send(recipient, move->clone);
        client_reply(client, "ok");
    }
}

void move_recover(void) {
    EACH_SHARD (shard)
        node.routes[shard->number] = (struct route){shard->owner, shard->epoch};
}

void move_on_unlock(struct shard *shard) {
    give_up_if_drained(shard);
}

/* A clone from the owner to whom this node is handing over also shows that it has the shard. */
static void on_clone(struct shard *shard, const struct message *clone) {
    bool has_rival = shard->state == STAGED && clone->epoch == shard->epoch;
    if (clone->epoch < shard->epoch || (has_rival && clone->id < shard->move))
        return;
    if (!has_rival || clone->id > shard->move) {
        *shard = (struct shard){.number = shard->number, .state = STAGED, .move = clone->id};
        set_owner(shard, clone->from, clone->epoch);
        memcpy(shard->balances, clone->amounts, sizeof shard->balances);
        wal_save_shard(shard, SYNCED);
    }
    peers_answer(*clone, CLONED);
}

static void on_hand_over(struct shard *shard, const struct message *message) {
    if (message->epoch > shard->epoch || (shard->state == STAGED && bug(BUG_OLD_OWNER))) {
        shard->state = OWNED;
        set_owner(shard, node.self, message->epoch);
        for (int slot = 0; slot < SLOTS; slot++) {
            if (message->slots & 1U << slot)
                shard->balances[slot] = message->amounts[slot];
        }
        if (!bug(BUG_RETURN_TRIP))
            memcpy(shard->last_committed, message->last_committed, sizeof shard->last_committed);
        wal_save_shard(shard, SYNCED);
        fprintf(stderr, "adopted shard %u in epoch %u\n", shard->number, shard->epoch);
    }
    peers_answer(*message, ADOPTED);
}

void move_receive(const struct message *message) {
    struct shard *shard = &node.shards[message->shard];
    struct move *move = &moves[message->shard];
    if (message->type == CLONE) {
        on_clone(shard, message);
    } else if (message->type == HAND_OVER) {
        on_hand_over(shard, message);
    } else if (message->type == CLONED && move->phase == CLONING && message->id == move->clone.id) {
        move->phase = DRAINING;
        give_up_if_drained(shard);
    } else if (message->type == ADOPTED && shard->state == LEAVING &&
               message->epoch == shard->epoch) {
        *shard =
            (struct shard){.number = shard->number, .owner = shard->owner, .epoch = shard->epoch};
        wal_save_shard(shard, LAZY);
        fprintf(stderr, "deleted the data of shard %u\n", shard->number);
    }
}

bool move_is_waiting(void) {
    EACH_SHARD (shard) {
        if (shard->state == LEAVING || moves[shard->number].phase != NO_MOVE)
            return true;
    }
    return false;
}

void move_tick(void) {
    EACH_SHARD (shard) {
        struct move *move = &moves[shard->number];
        if (shard->state == LEAVING) {
            send_hand_over(shard);
        } else if (move->phase != NO_MOVE && node.now_ms - move->began_ms >= MOVE_TIMEOUT_MS) {
            move->phase = NO_MOVE;
            fprintf(stderr, "abandoned the move of shard %u\n", shard->number);
        } else if (move->phase == CLONING) {
            peers_send(move->recipient, move->clone);
        }
    }
}
