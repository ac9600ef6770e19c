/* raft.c: terms, roles and the dispatch of events. */
#include "raft.h"

#include "bug.h"
#include "disk.h"
#include "log.h"
#include "requests.h"
#include "sdk/faultline.h"
#include "system.h"

struct raft raft;

/* The file `vote`. It lies within one sector, so a write cannot tear it. */
struct ballot {
    uint32_t term, vote;
};
static int ballot_file;

void raft_save_vote(uint32_t term, uint32_t vote) {
    struct ballot ballot = {term, bug(BUG_VOTE_NOT_SAVED) ? 0 : vote};
    disk_write(ballot_file, &ballot, sizeof ballot, 0);
    disk_sync(ballot_file);
    raft.term = term;
    raft.vote = vote;
    if (vote)
        FAULTLINE_EVENT("voted", "term", term, "candidate", vote);
}

void raft_restart_election_timer(void) {
    raft.deadline_ms = monotonic_ms() + ELECTION_MS;
    raft.has_drawn_delay = false;
}

void raft_follow(uint32_t term) {
    if (term > raft.term)
        raft_save_vote(term, 0);
    if (bug(BUG_SECOND_VOTE))
        raft.vote = 0;
    if (raft.role == LEADER) {
        requests_abandon();
        raft_restart_election_timer();
    }
    raft.role = FOLLOWER;
    raft.leader = 0;
    FAULTLINE_EVENT("follower", "term", raft.term);
}

void raft_start(void) {
    struct ballot ballot = {0};
    ballot_file = disk_open("vote");
    disk_read(ballot_file, &ballot, sizeof ballot, 0);
    raft.term = ballot.term;
    raft.vote = ballot.vote;
    snapshot_load();
    log_open(raft.snapshot.index, raft.snapshot.term);
    members_recover();
    FAULTLINE_EVENT("recovered", "term", raft.term, "vote", raft.vote, "last", log_last(),
                    "last_term", log_term(log_last()), "commit", raft.store.index, "members",
                    raft.members);
    raft_restart_election_timer();
}

/* A node that was removed may never learn of it, and would depose one leader after another. */
static bool is_disruptive(const struct header *header) {
    return header->type == VOTE_REQUEST && !is_member(header->from) &&
           (raft.role == LEADER || monotonic_ms() - raft.leader_heard_ms < ELECTION_MS);
}

void raft_receive(const struct message *message) {
    const struct header *header = &message->header;
    members_check();
    if (is_disruptive(header))
        return;
    if (header->term > raft.term)
        raft_follow(header->term);
    switch (header->type) {
    case VOTE_REQUEST:
        election_on_request(header);
        break;
    case VOTE_REPLY:
        election_on_reply(header);
        break;
    case APPEND_REPLY:
        leader_on_reply(header);
        break;
    default:
        follower_on_message(message);
    }
}

/* Until its removal is committed, a node may be the only one that can win. */
static bool may_campaign(void) {
    return is_member(raft.self) || raft.members_index > raft.store.index;
}

void raft_time_out(void) {
    if (raft.role == LEADER) {
        leader_broadcast();
    } else if (!may_campaign()) {
        raft_restart_election_timer();
    } else if (!raft.has_drawn_delay) {
        /* The random part of the timeout is drawn late, which saves a system call per heartbeat. */
        raft.deadline_ms = monotonic_ms() + random_below(ELECTION_MS);
        raft.has_drawn_delay = true;
    } else {
        election_start();
    }
}
