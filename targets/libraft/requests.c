#include "requests.h"

#include "store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What libraft holds while it works on a request. */
union pending {
    struct raft_apply apply;
    struct raft_barrier barrier;
    struct raft_change change;
};

static union pending *new_pending(struct connection *connection) {
    union pending *pending = calloc(1, sizeof *pending);
    if (!pending)
        abort();
    pending->apply.data = connection; /* Each kind of request starts with `data`. */
    return pending;
}

/* After any error an entry may be in some log, from which a later leader can commit it. */
static void finish(void *request, int error, const char *reply) {
    union pending *pending = request;
    if (error)
        connection_reply(pending->apply.data, "unknown %s", raft_strerror(error));
    else
        connection_reply(pending->apply.data, "%s", reply);
    free(pending);
}

static void on_applied(struct raft_apply *request, int error, void *reply) {
    finish(request, error, reply);
}

static void on_barrier(struct raft_barrier *request, int error) {
    finish(request, error, "ok");
}

static void on_changed(struct raft_change *request, int error) {
    finish(request, error, "ok");
}

/* libraft gives these three errors before it has touched the log. */
static void refuse(union pending *pending, int error) {
    const char *reply = error == RAFT_NOTLEADER    ? "fail not-leader none"
                        : error == RAFT_CANTCHANGE ? "fail busy"
                        : error == RAFT_NOTFOUND   ? "fail not-a-member"
                                                   : "";
    finish(pending, reply[0] ? 0 : error, reply);
}

static void propose(struct connection *connection, const char *line) {
    /* libraft's entries are a multiple of 8 bytes long. */
    struct raft_buffer entry = {.len = (strlen(line) + 8) / 8 * 8};
    entry.base = raft_calloc(1, entry.len);
    if (!entry.base)
        abort();
    memcpy(entry.base, line, strlen(line));
    union pending *pending = new_pending(connection);
    int error = raft_apply(&server.raft, &pending->apply, &entry, 1, on_applied);
    if (error) {
        raft_free(entry.base);
        refuse(pending, error);
    }
}

static void barrier(struct connection *connection) {
    union pending *pending = new_pending(connection);
    int error = raft_barrier(&server.raft, &pending->barrier, on_barrier);
    if (error)
        refuse(pending, error);
}

static const struct raft_change *change_under_way(void) {
#ifdef RAFT__EXTENSIONS_LEGACY /* Versions of the cowsql project. */
    return server.raft.legacy.change;
#else
    return server.raft.leader_state.change;
#endif
}

/* `no_change` is the error by which libraft says that there was nothing to do. */
static void await_change(union pending *pending, int error, int no_change) {
    /* A deposed leader would say so too, so see that this one can still commit. */
    if (error == no_change)
        error = raft_barrier(&server.raft, &pending->barrier, on_barrier);
    /* A failed raft_assign can keep the request, and then calls back later. */
    if (error && change_under_way() != &pending->change)
        refuse(pending, error);
}

static void add_member(struct connection *connection, raft_id id) {
    union pending *pending = new_pending(connection);
    int error = raft_add(&server.raft, &pending->change, id, server.members[id - 1], on_changed);
    await_change(pending, error, RAFT_DUPLICATEID);
}

/* libraft would let the last voter go, and nobody could ever lead again. */
static bool refused_as_last_voter(struct connection *connection, raft_id id) {
    const struct raft_configuration *members = &server.raft.configuration;
    for (unsigned i = 0; i < members->n; i++)
        if (members->servers[i].role == RAFT_VOTER && members->servers[i].id != id)
            return false;
    connection_reply(connection, "fail last-voter");
    return true;
}

static void remove_member(struct connection *connection, raft_id id) {
    if (refused_as_last_voter(connection, id))
        return;
    union pending *pending = new_pending(connection);
    await_change(pending, raft_remove(&server.raft, &pending->change, id, on_changed), RAFT_BADID);
}

static void assign_role(struct connection *connection, raft_id id, int role) {
    if (role != RAFT_VOTER && refused_as_last_voter(connection, id))
        return;
    union pending *pending = new_pending(connection);
    int error = raft_assign(&server.raft, &pending->change, id, role, on_changed);
    await_change(pending, error, RAFT_BADROLE);
}

static void on_transferred(struct raft_transfer *request) {
    connection_reply(request->data,
                     raft_state(&server.raft) == RAFT_LEADER ? "unknown timeout" : "ok");
}

static void transfer(struct connection *connection, raft_id id) {
    static struct raft_transfer
        request; /* libraft may still be sending from it after the callback. */
    int error = raft_transfer(&server.raft, &request, id, on_transferred);
    if (error)
        connection_reply(connection, "fail %s", raft_strerror(error));
    else
        request.data = connection;
}

static void redirect(struct connection *connection) {
    raft_id id;
    const char *address;
    raft_leader(&server.raft, &id, &address);
    if (!address)
        address = "none";
    connection_reply(connection, "fail not-leader %.*s", (int)strcspn(address, ":"), address);
}

static void dump(struct connection *connection) {
    char *pairs = store_dump();
    connection_reply(connection, "ok%s", pairs);
    free(pairs);
}

struct words {
    char items[4][WORD_SIZE];
    int count; /* 0 if the line has too many, too long, or unusable ones. */
};

static struct words split(const char *line) {
    struct words words = {0};
    while (*(line += strspn(line, " \r"))) {
        size_t length = strcspn(line, " \t\v\f\r=");
        if (words.count == 4 || length == 0 || length >= WORD_SIZE)
            return (struct words){0};
        memcpy(words.items[words.count++], line, length);
        line += length;
    }
    return words;
}

static bool is(const struct words *words, const char *verb, int operands) {
    return words->count == operands + 1 && strcmp(words->items[0], verb) == 0;
}

static int role_named(const char *name) {
    return strcmp(name, "voter") == 0     ? RAFT_VOTER
           : strcmp(name, "standby") == 0 ? RAFT_STANDBY
           : strcmp(name, "spare") == 0   ? RAFT_SPARE
                                          : -1;
}

void serve_request(struct connection *connection, const char *line) {
    struct words words = split(line);
    raft_id id = strtoull(words.items[1], NULL, 10);
    bool known_id = id >= 1 && id <= server.member_count;

    if (is(&words, "dump", 0))
        dump(connection);
    else if (is(&words, "read", 1) && server.local_reads)
        connection_reply(connection, "ok %s", store_get(words.items[1]));
    else if (server.stopping)
        connection_reply(connection, "fail not-leader none");
    else if (raft_state(&server.raft) != RAFT_LEADER)
        redirect(connection);
    else if (is(&words, "read", 1) || is(&words, "write", 2) || is(&words, "cas", 3))
        propose(connection, line + strspn(line, " \r"));
    else if (is(&words, "add", 1) && known_id)
        add_member(connection, id);
    else if (is(&words, "remove", 1) && known_id)
        remove_member(connection, id);
    else if (is(&words, "role", 2) && known_id && role_named(words.items[2]) >= 0)
        assign_role(connection, id, role_named(words.items[2]));
    else if (is(&words, "transfer", 1) && known_id)
        transfer(connection, id);
    else if (is(&words, "barrier", 0))
        barrier(connection);
    else
        connection_reply(connection, "fail bad-request");
}
