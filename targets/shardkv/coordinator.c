/* coordinator.c: carries the transactions of this node's clients through two-phase commit.
 * A read locks every shard, takes the balances from the votes, and aborts. */
#include "node.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static struct transaction *find(uint64_t id) {
    EACH_TRANSACTION (transaction) {
        if (transaction->state != UNUSED && transaction->decision.id == id)
            return transaction;
    }
    return NULL;
}

static struct transaction *find_unused(void) {
    EACH_TRANSACTION (transaction) {
        if (transaction->state == UNUSED)
            return transaction;
    }
    return NULL;
}

static uint32_t shards_with_voter(const struct decision *decision) {
    uint32_t shards = 0;
    for (int shard = 0; shard < SHARDS; shard++)
        shards |= (decision->voters[shard] != 0) << shard;
    return shards;
}

static void reply(const struct transaction *transaction, const char *text) {
    EACH_CLIENT (client) {
        if (client->state != IDLE && make_id(client->index) == transaction->decision.id)
            client_reply(client, "%s", text);
    }
}

/* Sends to each of `shards` at the node that voted for it, or else at its presumed owner. */
static void send_to(const struct transaction *transaction, uint32_t shards,
                    enum message_type type) {
    for (int shard = 0; shard < SHARDS; shard++) {
        if (!(shards & 1U << shard))
            continue;
        struct message message = {.type = type, .shard = shard, .id = transaction->decision.id};
        memcpy(message.amounts, transaction->amounts[shard], sizeof message.amounts);
        uint32_t voter = transaction->decision.voters[shard];
        peers_send(voter ? voter : node.routes[shard].owner, message);
    }
}

static void begin(struct client *client, struct transaction plan) {
    static uint32_t serial;
    struct transaction *transaction = find_unused();
    if (!transaction) {
        client_reply(client, "fail too many transactions");
        return;
    }
    client->state = AWAITS_ENTRY;
    client->index = ++serial;
    *transaction = plan;
    transaction->state = VOTING;
    transaction->decision.id = make_id(serial);
    transaction->began_ms = node.now_ms;
    send_to(transaction, transaction->shards, PREPARE);
}

void coordinator_read(struct client *client) {
    begin(client, (struct transaction){.is_read = true, .shards = (1U << SHARDS) - 1});
}

void coordinator_transfer(struct client *client, uint32_t from, uint32_t to, int32_t amount) {
    struct transaction plan = {.shards = 1U << from % SHARDS | 1U << to % SHARDS};
    plan.amounts[from % SHARDS][from / SHARDS] -= amount;
    plan.amounts[to % SHARDS][to / SHARDS] += amount;
    begin(client, plan);
}

static void abort_with(struct transaction *transaction, const char *text) {
    send_to(transaction, transaction->shards, ABORT);
    reply(transaction, text);
    transaction->state = UNUSED;
}

static void finish_read(struct transaction *transaction) {
    char text[REQUEST_SIZE] = "ok";
    for (int account = 0, length = 2; account < ACCOUNTS; account++)
        length += snprintf(text + length, sizeof text - length, " %d",
                           transaction->amounts[account % SHARDS][account / SHARDS]);
    abort_with(transaction, text);
}

static void commit(struct transaction *transaction) {
    transaction->state = COMMITTING;
    wal_save_decision(&transaction->decision, SYNCED);
    send_to(transaction, transaction->shards, COMMIT);
    reply(transaction, "ok");
}

static void on_yes(struct transaction *transaction, const struct message *vote) {
    transaction->decision.voters[vote->shard] = vote->from;
    if (transaction->is_read)
        memcpy(transaction->amounts[vote->shard], vote->amounts, sizeof vote->amounts);
    if (shards_with_voter(&transaction->decision) != transaction->shards)
        return;
    if (transaction->is_read)
        finish_read(transaction);
    else
        commit(transaction);
}

static void on_committed(struct transaction *transaction, uint32_t shard) {
    transaction->decision.voters[shard] = 0;
    if (!shards_with_voter(&transaction->decision)) {
        transaction->state = UNUSED;
        wal_save_decision(&transaction->decision, LAZY);
    }
}

void coordinator_recover(const struct decision *decision) {
    struct transaction *transaction = find(decision->id);
    if (!transaction)
        transaction = find_unused();
    assert(transaction);
    *transaction = (struct transaction){.state = shards_with_voter(decision) ? COMMITTING : UNUSED,
                                        .decision = *decision};
}

void coordinator_receive(const struct message *message) {
    struct transaction *transaction = find(message->id);
    bool is_voting = transaction && transaction->state == VOTING;
    bool is_committing = transaction && transaction->state == COMMITTING;
    struct route *route = &node.routes[message->shard];
    if (message->type == VOTE_YES && is_voting) {
        on_yes(transaction, message);
    } else if (message->type == VOTE_NO && is_voting) {
        abort_with(transaction, "fail refused");
    } else if (message->type == NOT_OWNER && message->epoch > route->epoch) {
        *route = (struct route){message->owner, message->epoch};
        if (is_voting && !transaction->decision.voters[message->shard])
            send_to(transaction, 1U << message->shard, PREPARE);
    } else if (message->type == COMMITTED && is_committing) {
        on_committed(transaction, message->shard);
    } else if (message->type == INQUIRE && !is_voting) {
        peers_answer(*message, is_committing ? COMMIT : ABORT);
    }
}

bool coordinator_is_waiting(void) {
    EACH_TRANSACTION (transaction) {
        if (transaction->state != UNUSED)
            return true;
    }
    return false;
}

void coordinator_tick(void) {
    EACH_TRANSACTION (transaction) {
        uint32_t with_voter = shards_with_voter(&transaction->decision);
        if (transaction->state == COMMITTING) {
            send_to(transaction, with_voter, COMMIT);
        } else if (transaction->state == VOTING) {
            if (node.now_ms - transaction->began_ms < VOTE_TIMEOUT_MS) {
                send_to(transaction, transaction->shards & ~with_voter, PREPARE);
            } else {
                fprintf(stderr, "aborting transaction %lx: votes are missing\n",
                        transaction->decision.id);
                abort_with(transaction, "fail timed out");
            }
        }
    }
}
