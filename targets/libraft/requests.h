/* requests.h: the server's protocol.
 *
 *   read KEY                       ok VALUE, where a missing key has the value nil
 *   write KEY VALUE                ok
 *   cas KEY OLD NEW                ok, or fail mismatch
 *   dump                           ok KEY=VALUE ...   (this replica's state, without the log)
 *   add ID                         ok                 (as a spare)
 *   remove ID                      ok
 *   role ID voter|standby|spare    ok
 *   transfer ID                    ok                 (of the leadership)
 *   barrier                        ok                 (once all earlier entries are applied)
 *
 * A change of membership that is already in force is ok too. Any request may get "fail REASON",
 * which means that it has had no effect and never will, or "unknown REASON". A node that does not
 * lead answers "fail not-leader ADDRESS", or "fail not-leader none". */
#ifndef KV_REQUESTS_H
#define KV_REQUESTS_H

#include "connection.h"

#include <raft.h>
#include <stdbool.h>

enum { MEMBERS_MAX = 64 };

struct server {
    struct raft raft;
    const char *members[MEMBERS_MAX]; /* The address of ID i + 1, whether it is a member or not. */
    unsigned member_count;
    bool local_reads; /* Any node answers reads from its own state, which may be stale. */
    bool stopping;    /* libraft is closing, and must be asked nothing more. */
};

extern struct server server;

request_handler serve_request;

#endif
