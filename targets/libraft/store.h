/* store.h: the replicated state machine, a map from words to words. */
#ifndef KV_STORE_H
#define KV_STORE_H

#include <raft.h>

enum { WORD_SIZE = 64 };

/* Its commands are request lines: "read K", "write K V" and "cas K OLD NEW". The result of each is
 * the reply, which lasts until the next. */
extern struct raft_fsm store_fsm;

/* "nil" for a key that was never written. */
const char *store_get(const char *key);

/* " K=V" for each key, in order. The caller frees it. */
char *store_dump(void);

#endif
