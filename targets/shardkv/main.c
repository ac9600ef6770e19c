/* main.c: the options, the clients' requests and the event loop of shardkv, a sharded bank.
 *
 *     read                      ok BALANCE...
 *     transfer FROM TO AMOUNT   ok
 *     move SHARD NODE           ok, once the move has begun; or fail not-owner ADDRESS
 *
 * Any request can get "fail REASON", and has then had no effect. */
#include "bug.h"
#include "node.h"
#include "targets/raftkv/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node node;

/* -1 for anything but a number from `low` to `high`. */
static long number(const char *text, long low, long high) {
    if (!text)
        return -1;
    char *end;
    long value = strtol(text, &end, 10);
    return end == text || *end || value < low || value > high ? -1 : value;
}

static long argument(const char *name, const char *text, long low, long high) {
    long value = number(text, low, high);
    if (value < 0)
        die("%s is '%s', and must be a number from %ld to %ld", name, text, low, high);
    return value;
}

static const char *next_word(void) {
    return strtok(NULL, " \r");
}

static void handle_request(struct client *client, char *line) {
    const char *command = strtok(line, " \r");
    if (command && strcmp(command, "read") == 0 && !next_word()) {
        coordinator_read(client);
        return;
    }
    if (command && strcmp(command, "transfer") == 0) {
        long from = number(next_word(), 0, ACCOUNTS - 1);
        long to = number(next_word(), 0, ACCOUNTS - 1);
        long amount = number(next_word(), 1, (long)ACCOUNTS * OPENING_BALANCE);
        if (from >= 0 && to >= 0 && amount >= 0 && !next_word()) {
            coordinator_transfer(client, from, to, amount);
            return;
        }
    } else if (command && strcmp(command, "move") == 0) {
        long shard = number(next_word(), 0, SHARDS - 1);
        long recipient = number(next_word(), 1, NODES);
        if (shard >= 0 && recipient >= 0 && !next_word()) {
            move_start(client, &node.shards[shard], recipient);
            return;
        }
    }
    client_reply(client, "fail bad request");
}

static void handle_message(const struct message *message) {
    if (message->type <= ABORT)
        participant_receive(message);
    else if (message->type <= INQUIRE)
        coordinator_receive(message);
    else
        move_receive(message);
}

/* What holds unless the log says otherwise. */
static void deal_shards(void) {
    for (uint32_t i = 0; i < SHARDS; i++) {
        struct shard *shard = &node.shards[i];
        *shard = (struct shard){.number = i, .owner = i % NODES + 1, .epoch = 1};
        if (shard->owner != node.self)
            continue;
        shard->state = OWNED;
        for (int slot = 0; slot < SLOTS; slot++)
            shard->balances[slot] = OPENING_BALANCE;
    }
}

__attribute__((noreturn)) static void serve(int endpoint) {
    struct pollfd watched[CLIENTS_MAX + 2] = {{.fd = endpoint, .events = POLLIN}};
    for (int64_t tick_ms = 0;;) {
        size_t count = clients_watch(watched + 1);
        /* An idle node sleeps, which makes a simulated run cheaper. */
        bool is_waiting = coordinator_is_waiting() || participant_is_waiting() || move_is_waiting();
        int64_t wait_ms = tick_ms - monotonic_ms();
        if (poll(watched, 1 + count, is_waiting ? MAX(wait_ms, 0) : -1) < 0 && errno != EINTR)
            die("cannot poll: %s", strerror(errno));
        node.now_ms = monotonic_ms();
        if (node.now_ms >= tick_ms) {
            tick_ms = node.now_ms + TICK_MS;
            coordinator_tick();
            participant_tick();
            move_tick();
        }
        struct message message;
        if (watched[0].revents && peers_receive(&message))
            handle_message(&message);
        clients_serve(watched + 1, count, handle_request);
    }
}

int main(int argc, char **argv) {
    if (argc != 7) {
        fputs("usage: shardkv NODE ADDRESS,... PEER_PORT CLIENT_PORT LOG_RECORDS none|BUG,...\n"
              "It keeps its log in the current folder.\n",
              stderr);
        return 2;
    }
    node.self = argument("NODE", argv[1], 1, NODES);
    if (!peers_parse(argv[2]))
        die("give the IPv4 addresses of %d nodes, joined by commas", NODES);
    uint16_t peer_port = argument("PEER_PORT", argv[3], 1, UINT16_MAX);
    uint16_t client_port = argument("CLIENT_PORT", argv[4], 1, UINT16_MAX);
    uint32_t log_records = argument("LOG_RECORDS", argv[5], 1, INT32_MAX);
    for (char *name = strtok(argv[6], ","); name; name = strtok(NULL, ",")) {
        if (!bug_plant(name))
            die("no bug is called '%s'; target.yaml lists them", name);
    }

    deal_shards();
    wal_open(log_records);
    move_recover();
    int endpoint = peers_open(node.self, peer_port);
    clients_listen(peers_host(node.self), client_port);
    fprintf(stderr, "serving as node %u, incarnation %u\n", node.self, node.incarnation);
    serve(endpoint);
}
