/* result_cache.h: what recent inputs came to, so that AFL's repeats need no cluster.
 *
 * The workers of a campaign share one bounded file. Its answers last only while some worker has it
 * open, because the target may change between two starts. A sample of the repeats is really run,
 * and after one that differs, all are. A file that cannot be read or written only costs runs. */
#pragma once

#include "afl/bitmap.h"
#include "campaign/ledger.h"

#define FL_CACHE_NAME ".memory"

enum {
    FL_CACHE_ANSWER_BYTES = 64 << 20, /* Four bytes for each cell that an answer sets. */
    /* Of the schedules that AFL repeats, one in so many is run twice, from the first on. The
     * sample thins out from the one rate to the other while none differs. */
    FL_CACHE_CHECK_EVERY = 16,
    FL_CACHE_CHECK_EVERY_MAX = 512,
    /* This one is run twice too, which in a campaign with few seeds is the first after the seeds.
     */
    FL_CACHE_SECOND_CHECK = 4,
};

/* A forked child may use its parent's. */
struct fl_result_cache;

/* Only those who give the same `scope` share answers. Unless `resuming`, the first worker also
 * forgets which schedules have run. */
struct fl_result_cache *fl_result_cache_open(const char *campaign_folder, uint64_t scope,
                                             bool resuming);
/* Accepts NULL. */
void fl_result_cache_close(struct fl_result_cache *cache);

enum fl_cache_lookup {
    FL_CACHE_MISS,
    FL_CACHE_VERIFY, /* The input has to run again, to be compared with its earlier run. */
    FL_CACHE_HIT,    /* `cells` and `crash` are as they were noted for this input. */
};

enum fl_cache_lookup fl_result_cache_look_up(struct fl_result_cache *cache,
                                             const struct fl_buffer *input, struct fl_cells *cells,
                                             bool *crash);

/* Takes in a run with what AFL was shown of it, and compares it with an earlier one of the same
 * input. A run that was interrupted is never recalled, as a watchdog may have ended it. */
enum fl_novelty fl_result_cache_note(struct fl_result_cache *cache, const struct fl_buffer *input,
                                     const struct fl_run_result *result,
                                     const struct fl_cells *cells, bool crash);

/* For a run that differed from a repeat which the cache did not see. */
void fl_result_cache_distrust(struct fl_result_cache *cache);
