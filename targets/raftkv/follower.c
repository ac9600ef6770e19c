/* follower.c: making the log the same as the leader's. */
#include "bug.h"
#include "log.h"
#include "raft.h"
#include "sdk/faultline.h"
#include "system.h"

#include <assert.h>

/* Each of the next two returns whether the logs match up to `*index`. If not, it is a guess. */
static bool take_snapshot(const struct store *snapshot, uint32_t *index) {
    if (log_has(snapshot->index, snapshot->term))
        commit_through(snapshot->index);
    else if (snapshot->index > raft.store.index)
        snapshot_install(snapshot);
    *index = snapshot->index;
    return true;
}

static void put(const struct entry *entry) {
    assert(entry->index > raft.store.index);
    if (entry->index <= log_last())
        FAULTLINE_EVENT("truncated", "term", raft.term, "index", entry->index);
    log_put(entry);
    members_on_put(entry);
}

static bool take_entries(const struct message *message, uint32_t *index) {
    const struct header *header = &message->header;
    if (header->index < raft.store.index) {
        *index = bug(BUG_FALSE_MATCH) ? log_last() : raft.store.index;
        return true;
    }
    if (!log_has(header->index, header->index_term)) {
        *index = header->index > log_last() ? log_last() : raft.store.index;
        return false;
    }
    uint32_t count = header->size / sizeof(struct entry);
    for (const struct entry *entry = message->entries; entry < message->entries + count; entry++) {
        /* A late message must not take away the entries that came after it. */
        if (!log_has(entry->index, entry->term) || bug(BUG_TRUNCATE_WITHOUT_CONFLICT))
            put(entry);
    }
    log_sync();
    *index = header->index + count;
    commit_through(MIN(header->commit, *index));
    return true;
}

void follower_on_message(const struct message *message) {
    const struct header *header = &message->header;
    struct header reply = {.type = APPEND_REPLY, .term = raft.term, .index = log_last()};
    if (header->term == raft.term) {
        assert(raft.role != LEADER);
        if (raft.role == CANDIDATE)
            raft_follow(raft.term);
        raft.leader = header->from;
        reply.round = header->round;
        reply.ok = header->type == SNAPSHOT ? take_snapshot(&message->snapshot, &reply.index)
                                            : take_entries(message, &reply.index);
        raft.leader_heard_ms = monotonic_ms();
        raft_restart_election_timer();
    }
    peers_send(header->from, reply, NULL);
}
