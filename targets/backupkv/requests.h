/* requests.h: what clients can ask. Keys and values are words of up to 31 bytes.
 *
 *   read KEY            ok VALUE, or ok nil
 *   write KEY VALUE     ok
 *   cas KEY OLD NEW     ok, or fail mismatch
 *   state               ok INDEX DIGEST, of the entries that this very node has applied
 *
 * Any request may get "fail REASON" if it had no effect, and "unknown REASON" if it may have one.
 * "fail not-primary" is followed by the primary's address, if the node knows it. */
#ifndef BACKUPKV_REQUESTS_H
#define BACKUPKV_REQUESTS_H

#include "../raftkv/clients.h"

void requests_handle(struct client *client, char *line);

void requests_on_commit(uint32_t index, const char *result);
/* Answers the reads that need wait no longer. */
void requests_serve_reads(void);
/* Answers all that wait, because this node's epoch has ended. */
void requests_abandon(void);

#endif
