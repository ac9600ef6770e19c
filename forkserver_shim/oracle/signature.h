/* signature.h: the parts of a crash that stay the same from one schedule to the next. */
#ifndef FL_ORACLE_SIGNATURE_H
#define FL_ORACLE_SIGNATURE_H

#include "proto/base/buffer.h"
#include "sim/observer.h"

/* Appends at most `limit` words of the text, without punctuation and without the words that hold a
 * digit, which are times, addresses, terms and the names of nodes; nor months and weekdays. */
void fl_signature_words(struct fl_buffer *signature, const char *text, size_t size, int limit);

/* Appends a function's name as its source has it, where the symbol is plain enough to tell. */
void fl_signature_function(struct fl_buffer *text, const char *symbol);

/* Appends ":callee<caller" for the two innermost frames that are not those of the C library, a
 * language's runtime, a logger that aborts or a handler that raised the signal again. A frame
 * without a symbol is "module+0xOFFSET". Appends nothing for an empty stack. */
void fl_signature_stack(struct fl_buffer *signature, const struct fl_sim_frame *frames,
                        size_t count);

/* Whether a signature that a user has stored names the finding that a run gave. */
bool fl_signature_covers(const char *stored, const char *found);

/* `prefixes` ends with NULL. */
bool fl_starts_with_any(const char *text, const char *const *prefixes);

#endif
