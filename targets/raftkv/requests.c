#include "requests.h"

#include "bug.h"
#include "log.h"
#include "raft.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS_MAX = 4 };

/* Only a planted bug relies on this, which stays true from one term to the next. */
static bool has_caught_up;

static void propose(struct client *client, struct entry entry) {
    client->state = AWAITS_ENTRY;
    client->index = log_last() + 1;
    leader_propose(entry);
}

static void on_read(struct client *client, char **words) {
    client->state = AWAITS_READ;
    client->index = bug(BUG_EARLY_READ) && has_caught_up ? raft.store.index : raft.first_index;
    snprintf(client->key, sizeof client->key, "%s", words[1]);
    if (bug(BUG_LEASE_TOO_LONG) && leader_has_lease()) {
        client->round = 0;
    } else {
        client->round = ++raft.round;
        leader_broadcast();
    }
    requests_serve_reads();
}

static void on_write(struct client *client, char **words) {
    struct entry entry = {.kind = ENTRY_WRITE};
    snprintf(entry.key, sizeof entry.key, "%s", words[1]);
    snprintf(entry.value, sizeof entry.value, "%s", words[2]);
    propose(client, entry);
}

static void on_cas(struct client *client, char **words) {
    struct entry entry = {.kind = ENTRY_CAS};
    snprintf(entry.key, sizeof entry.key, "%s", words[1]);
    snprintf(entry.old, sizeof entry.old, "%s", words[2]);
    snprintf(entry.value, sizeof entry.value, "%s", words[3]);
    propose(client, entry);
}

static void on_change(struct client *client, char **words) {
    char *end;
    unsigned long node = strtoul(words[1], &end, 10);
    struct entry entry;
    const char *refusal = members_plan_change(*end || node > NODES_MAX ? 0 : node,
                                              strcmp(words[0], "add") == 0, &entry);
    if (refusal)
        client_reply(client, "%s", refusal);
    else
        propose(client, entry);
}

static void on_state(struct client *client, char **words) {
    (void)words;
    client_reply(client, "ok %u %u", raft.store.index, raft.store.digest);
}

static const struct command {
    const char *name;
    int words;
    bool needs_leader;
    void (*run)(struct client *client, char **words);
} commands[] = {
    {"read", 2, true, on_read},  {"write", 3, true, on_write},   {"cas", 4, true, on_cas},
    {"add", 2, true, on_change}, {"remove", 2, true, on_change}, {"state", 1, false, on_state},
};

/* NULL for a line that is no request. */
static const struct command *parse(char *line, char *words[WORDS_MAX]) {
    int count = 0;
    for (char *word = strtok(line, " \t\r"); word; word = strtok(NULL, " \t\r")) {
        if (count == WORDS_MAX || strlen(word) >= WORD_SIZE)
            return NULL;
        words[count++] = word;
    }
    for (size_t i = 0; count > 0 && i < sizeof commands / sizeof *commands; i++) {
        if (count == commands[i].words && strcmp(words[0], commands[i].name) == 0)
            return &commands[i];
    }
    return NULL;
}

void requests_handle(struct client *client, char *line) {
    char *words[WORDS_MAX];
    const struct command *command = parse(line, words);
    if (!command)
        client_reply(client, "fail bad request");
    else if (raft.role == LEADER || !command->needs_leader)
        command->run(client, words);
    else if (raft.leader)
        client_reply(client, "fail not-leader %s", peers_host(raft.leader));
    else
        client_reply(client, "fail not-leader");
}

void requests_on_commit(uint32_t index, const char *result) {
    EACH_CLIENT (client) {
        if (client->state == AWAITS_ENTRY && client->index == index)
            client_reply(client, "%s", result);
    }
}

void requests_serve_reads(void) {
    has_caught_up |= raft.first_index <= raft.store.index;
    EACH_CLIENT (client) {
        if (client->state == AWAITS_READ && client->index <= raft.store.index &&
            leader_is_confirmed(client->round))
            client_reply(client, "ok %s", store_get(&raft.store, client->key));
    }
}

void requests_abandon(void) {
    EACH_CLIENT (client) {
        /* The next leader may yet commit the entry. */
        if (client->state == AWAITS_ENTRY)
            client_reply(client, "unknown deposed");
        else if (client->state != IDLE)
            client_reply(client, "fail deposed");
    }
}
