#include "store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    char key[WORD_SIZE], value[WORD_SIZE];
    struct pair *next;
};

static struct pair *pairs; /* Sorted by key. A workload has only a few. */

/* The link at which the key is, or would be. */
static struct pair **find(const char *key) {
    struct pair **link = &pairs;
    while (*link && strcmp((*link)->key, key) < 0)
        link = &(*link)->next;
    return link;
}

const char *store_get(const char *key) {
    const struct pair *pair = *find(key);
    return pair && strcmp(pair->key, key) == 0 ? pair->value : "nil";
}

static void put(const char *key, const char *value) {
    struct pair **link = find(key);
    if (!*link || strcmp((*link)->key, key) != 0) {
        struct pair *added = malloc(sizeof *added);
        if (!added)
            abort();
        snprintf(added->key, WORD_SIZE, "%s", key);
        added->next = *link;
        *link = added;
    }
    snprintf((*link)->value, WORD_SIZE, "%s", value);
}

char *store_dump(void) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        abort();
    for (const struct pair *pair = pairs; pair; pair = pair->next)
        fprintf(stream, " %s=%s", pair->key, pair->value);
    fclose(stream);
    return text;
}

/* Newer versions of libraft apply a whole batch before they hand over its first result. */
static char *read_reply(const char *key) {
    static char replies[4096][WORD_SIZE + 8];
    static size_t count;
    char *reply = replies[count++ % (sizeof replies / sizeof *replies)];
    snprintf(reply, sizeof *replies, "ok %s", store_get(key));
    return reply;
}

static int apply(struct raft_fsm *fsm, const struct raft_buffer *entry, void **result) {
    char key[WORD_SIZE], old[WORD_SIZE], value[WORD_SIZE];
    const char *line = entry->base;
    (void)fsm;
    if (!memchr(line, '\0', entry->len))
        return RAFT_MALFORMED;
    *result = "ok";
    if (sscanf(line, "read %63s", key) == 1) {
        *result = read_reply(key);
    } else if (sscanf(line, "write %63s %63s", key, value) == 2) {
        put(key, value);
    } else if (sscanf(line, "cas %63s %63s %63s", key, old, value) == 3) {
        if (strcmp(store_get(key), old) == 0)
            put(key, value);
        else
            *result = "fail mismatch";
    } else {
        return RAFT_MALFORMED;
    }
    return 0;
}

static int snapshot(struct raft_fsm *fsm, struct raft_buffer *buffers[], unsigned *count) {
    (void)fsm;
    *buffers = raft_malloc(sizeof **buffers);
    if (!*buffers)
        return RAFT_NOMEM;
    char *text = store_dump(); /* libraft's default heap is malloc's. */
    **buffers = (struct raft_buffer){text, strlen(text) + 1};
    *count = 1;
    return 0;
}

static int restore(struct raft_fsm *fsm, struct raft_buffer *buffer) {
    char key[WORD_SIZE], value[WORD_SIZE];
    const char *text = buffer->base;
    (void)fsm;
    if (!memchr(text, '\0', buffer->len))
        return RAFT_MALFORMED;
    while (pairs) {
        struct pair *next = pairs->next;
        free(pairs);
        pairs = next;
    }
    for (int used; sscanf(text, " %63[^=]=%63s%n", key, value, &used) == 2; text += used)
        put(key, value);
    raft_free(buffer->base);
    return 0;
}

struct raft_fsm store_fsm = {
    .version = 1, .apply = apply, .snapshot = snapshot, .restore = restore};
