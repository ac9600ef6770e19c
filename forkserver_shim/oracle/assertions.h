/* assertions.h: the assertions in users' code, which sdk/faultline.h and the Antithesis SDKs write
 * as JSON lines to the simulation's channel. */
#pragma once

#include "oracle/findings.h"
#include "timeline/hit.h"

#include <jansson.h>

enum { FL_ASSERTIONS_MAX = 10000, FL_ASSERTION_LINE_MAX = 1 << 20 };

/* All zeroes is empty. */
struct fl_assertions {
    FL_VEC(struct fl_assertion) seen; /* One for each kind and name, in order of appearance. */
    /* One when an assertion is first reached, and one for each level of oracle/closeness.h that it
     * first attains, on any machine. A level comes after all the farther ones. */
    struct fl_hits hits;
    json_t *index, *levels;           /* Private. */
    FL_VEC(struct fl_buffer) partial; /* Private: each machine's unfinished line. */
};

/* Who wrote to the channel, and when. */
struct fl_channel_write {
    int machine;
    int64_t time;
    size_t events;     /* How many the timeline had by then. */
    const char *where; /* The same in words, such as "on n1 at 3.200 s". */
};

/* Takes bytes that a machine wrote. An assertion that cannot be read is a doubt, because it may
 * have been a failure. Guidance gives only hits, and is ignored if it cannot be read. */
void fl_assertions_input(struct fl_assertions *assertions, struct fl_findings *findings,
                         const struct fl_channel_write *from, const char *bytes, size_t size);
/* Drops what a machine that died had written of a line. */
void fl_assertions_cut(struct fl_assertions *assertions, int machine);
/* Gives the evidence of a run that reached its end. */
void fl_assertions_give_evidence(const struct fl_assertions *assertions,
                                 struct fl_findings *findings);
void fl_assertions_free(struct fl_assertions *assertions);
