#include "requests.h"

#include "../raftkv/log.h"
#include "replica.h"

#include <stdio.h>
#include <string.h>

enum { WORDS_MAX = 4 };

/* Returns the number of words, or 0 if they are too many or too long. */
static int split(char *line, const char *words[WORDS_MAX]) {
    int count = 0;
    for (char *word = strtok(line, " \t\r"); word; word = strtok(NULL, " \t\r")) {
        if (count == WORDS_MAX || strlen(word) >= WORD_SIZE)
            return 0;
        words[count++] = word;
    }
    return count;
}

static void start_read(struct client *client, const char *key) {
    snprintf(client->key, sizeof client->key, "%s", key);
    client->state = AWAITS_READ;
    client->round = primary_start_round();
    requests_serve_reads();
}

/* `old` is NULL for a plain write. */
static void start_write(struct client *client, const char *key, const char *old,
                        const char *value) {
    struct entry entry = {.kind = old ? ENTRY_CAS : ENTRY_WRITE};
    snprintf(entry.key, sizeof entry.key, "%s", key);
    snprintf(entry.old, sizeof entry.old, "%s", old ? old : "");
    snprintf(entry.value, sizeof entry.value, "%s", value);
    client->state = AWAITS_ENTRY;
    client->index = log_last() + 1;
    primary_append(entry);
}

void requests_handle(struct client *client, char *line) {
    const char *words[WORDS_MAX];
    int count = split(line, words);
    if (count == 1 && strcmp(words[0], "state") == 0)
        client_reply(client, "ok %u %u", replica.store.index, replica.store.digest);
    else if (!replica.primary)
        client_reply(client, "fail not-primary");
    else if (!is_primary())
        client_reply(client, "fail not-primary %s", peers_host(replica.primary));
    else if (count == 2 && strcmp(words[0], "read") == 0)
        start_read(client, words[1]);
    else if (count == 3 && strcmp(words[0], "write") == 0)
        start_write(client, words[1], NULL, words[2]);
    else if (count == 4 && strcmp(words[0], "cas") == 0)
        start_write(client, words[1], words[2], words[3]);
    else
        client_reply(client, "fail bad request");
}

void requests_on_commit(uint32_t index, const char *result) {
    EACH_CLIENT (client) {
        if (client->state == AWAITS_ENTRY && client->index == index)
            client_reply(client, "%s", result);
    }
}

void requests_serve_reads(void) {
    EACH_CLIENT (client) {
        if (client->state == AWAITS_READ && primary_may_read(client->round))
            client_reply(client, "ok %s", store_get(&replica.store, client->key));
    }
}

void requests_abandon(void) {
    EACH_CLIENT (client) {
        /* The next primary may yet commit the entry. */
        if (client->state != IDLE)
            client_reply(client, "%s deposed", client->state == AWAITS_ENTRY ? "unknown" : "fail");
    }
}
