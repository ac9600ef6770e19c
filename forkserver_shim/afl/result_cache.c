/* The file is a header, a hash table of slots, and a ring of answers. A position in the ring only
 * grows, so it also tells whether the answer has been overwritten since. */
#include "afl/result_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

enum { BUCKETS = 1 << 15, BUCKET_SLOTS = 8 };
enum { LOCK_BYTE, PRESENCE_BYTE }; /* What is locked to use the file, and to keep its answers. */
enum { CHECKS_PER_DOUBLING = 4, ANSWER_CELLS_MAX = 4 * FL_BITMAP_CELLS };
enum { NO_ANSWER = 1 }; /* A position that every start leaves behind. */

struct header {
    uint64_t head;     /* Where the next answer goes. */
    uint64_t repeated; /* Schedules that AFL has repeated since this start. */
    uint64_t distrusted;
};

struct slot {
    uint64_t key, position;
};

/* Its cells follow it. */
struct answer {
    uint64_t key, trace_hash;
    uint32_t cell_count;
    uint16_t crash, repeated;
};

enum {
    TABLE_OFFSET = 4096,
    RING_OFFSET = TABLE_OFFSET + sizeof(struct slot) * BUCKETS * BUCKET_SLOTS,
};

struct fl_result_cache {
    int fd;
    uint64_t scope;
};

/* What the file has on one input, read and changed under one lock. */
struct visit {
    const struct fl_result_cache *cache;
    uint64_t key;
    struct header header;
    struct slot slot; /* The input's, or else the one to give it. */
    off_t slot_offset;
    struct answer answer;
    bool answered;
};

static bool lock(int fd, int command, short type, off_t byte) {
    struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(fd, command, &range)) == 0;
}

static bool load(int fd, void *bytes, size_t size, off_t offset) {
    return pread(fd, bytes, size, offset) == (ssize_t)size;
}

static bool store(int fd, const void *bytes, size_t size, off_t offset) {
    return pwrite(fd, bytes, size, offset) == (ssize_t)size;
}

/* An answer at the ring's end runs over, so that it stays in one piece. */
static off_t offset_of(uint64_t position) {
    return RING_OFFSET + (off_t)(position % FL_CACHE_ANSWER_BYTES);
}

/* On a resume the slots stay, to tell which schedules are not new. */
static bool drop_answers(int fd, bool resuming) {
    if (!resuming && ftruncate(fd, 0) != 0)
        return false;
    struct header old = {0};
    load(fd, &old, sizeof old, 0);
    uint64_t laps = old.head / FL_CACHE_ANSWER_BYTES + 3;
    struct header fresh = {.head = laps * FL_CACHE_ANSWER_BYTES};
    return ftruncate(fd, RING_OFFSET) == 0 && store(fd, &fresh, sizeof fresh, 0);
}

static bool join(int fd, bool resuming) {
    if (!lock(fd, F_SETLKW, F_WRLCK, LOCK_BYTE))
        return false;
    bool alone = lock(fd, F_OFD_SETLK, F_WRLCK, PRESENCE_BYTE);
    bool joined =
        (!alone || drop_answers(fd, resuming)) && lock(fd, F_OFD_SETLK, F_RDLCK, PRESENCE_BYTE);
    lock(fd, F_SETLK, F_UNLCK, LOCK_BYTE);
    return joined;
}

struct fl_result_cache *fl_result_cache_open(const char *campaign_folder, uint64_t scope,
                                             bool resuming) {
    char *path = fl_format("%s/" FL_CACHE_NAME, campaign_folder);
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    free(path);
    if (!join(fd, resuming)) {
        /* As on a file system without locks. Each worker then has its own. */
        close(fd);
        fd = memfd_create(FL_CACHE_NAME, MFD_CLOEXEC);
        join(fd, false);
    }
    struct fl_result_cache *cache = fl_alloc(sizeof *cache);
    *cache = (struct fl_result_cache){fd, scope};
    return cache;
}

void fl_result_cache_close(struct fl_result_cache *cache) {
    if (cache)
        close(cache->fd);
    free(cache);
}

static void find_slot(struct visit *visit) {
    struct slot bucket[BUCKET_SLOTS] = {0};
    off_t offset = TABLE_OFFSET + (off_t)(visit->key % BUCKETS * sizeof bucket);
    load(visit->cache->fd, bucket, sizeof bucket, offset);
    size_t chosen = 0;
    for (size_t i = 1; i < BUCKET_SLOTS && bucket[chosen].key != visit->key; i++) {
        if (bucket[i].key == visit->key || bucket[i].position < bucket[chosen].position)
            chosen = i;
    }
    visit->slot = bucket[chosen];
    visit->slot_offset = offset + (off_t)(chosen * sizeof *bucket);
}

static bool begin_visit(const struct fl_result_cache *cache, const struct fl_buffer *input,
                        struct visit *visit) {
    *visit = (struct visit){.cache = cache,
                            .key = XXH3_64bits_withSeed(input->data, input->size, cache->scope)};
    if (!lock(cache->fd, F_SETLKW, F_WRLCK, LOCK_BYTE))
        return false;
    load(cache->fd, &visit->header, sizeof visit->header, 0);
    find_slot(visit);
    visit->answered =
        visit->slot.key == visit->key &&
        visit->header.head - visit->slot.position <= FL_CACHE_ANSWER_BYTES &&
        load(cache->fd, &visit->answer, sizeof visit->answer, offset_of(visit->slot.position)) &&
        visit->answer.key == visit->key && visit->answer.cell_count <= ANSWER_CELLS_MAX;
    return true;
}

static void end_visit(const struct visit *visit) {
    lock(visit->cache->fd, F_SETLK, F_UNLCK, LOCK_BYTE);
}

static bool store_header(const struct visit *visit) {
    return store(visit->cache->fd, &visit->header, sizeof visit->header, 0);
}

static bool store_answer(const struct visit *visit) {
    return store(visit->cache->fd, &visit->answer, sizeof visit->answer,
                 offset_of(visit->slot.position));
}

static bool is_in_sample(uint64_t number) {
    uint64_t every = FL_CACHE_CHECK_EVERY;
    while (every < FL_CACHE_CHECK_EVERY_MAX && number >= 2 * every * CHECKS_PER_DOUBLING)
        every *= 2;
    return number % every == 0 || number == FL_CACHE_SECOND_CHECK;
}

/* Decides at a schedule's first repeat, so that more workers do not mean more checks. */
static bool is_due_for_check(struct visit *visit) {
    if (visit->answer.repeated)
        return false;
    visit->answer.repeated = true;
    uint64_t number = visit->header.repeated++;
    return !store_header(visit) || !store_answer(visit) || is_in_sample(number);
}

static off_t cells_offset(const struct visit *visit) {
    return offset_of(visit->slot.position) + (off_t)sizeof visit->answer;
}

static bool load_cells(const struct visit *visit, struct fl_cells *cells) {
    cells->count = visit->answer.cell_count;
    size_t size = cells->count * sizeof *cells->items;
    if (cells->capacity < cells->count) {
        cells->items = fl_realloc(cells->items, size);
        cells->capacity = cells->count;
    }
    return load(visit->cache->fd, cells->items, size, cells_offset(visit));
}

static bool matches_answer(const struct visit *visit, uint64_t trace_hash,
                           const struct fl_cells *cells, bool crash) {
    struct fl_cells earlier = {0};
    bool matches = visit->answer.trace_hash == trace_hash && visit->answer.crash == crash &&
                   (!load_cells(visit, &earlier) || fl_cells_equal(&earlier, cells));
    free(earlier.items);
    return matches;
}

enum fl_cache_lookup fl_result_cache_look_up(struct fl_result_cache *cache,
                                             const struct fl_buffer *input, struct fl_cells *cells,
                                             bool *crash) {
    struct visit visit;
    if (!begin_visit(cache, input, &visit))
        return FL_CACHE_MISS;
    enum fl_cache_lookup lookup = visit.answered ? FL_CACHE_VERIFY : FL_CACHE_MISS;
    if (visit.answered && !visit.header.distrusted && !is_due_for_check(&visit) &&
        load_cells(&visit, cells))
        lookup = FL_CACHE_HIT;
    *crash = visit.answer.crash;
    end_visit(&visit);
    return lookup;
}

/* The slot comes last, so that a kill or a full disk leaves none that points at half an answer. */
static void add_answer(struct visit *visit, const struct fl_cells *cells) {
    size_t size = cells->count * sizeof *cells->items;
    visit->slot.position = visit->header.head;
    visit->header.head += sizeof visit->answer + size;
    if (!store_header(visit) || !store_answer(visit) ||
        !store(visit->cache->fd, cells->items, size, cells_offset(visit)))
        visit->slot.position = NO_ANSWER;
}

static enum fl_novelty take_in(struct visit *visit, const struct fl_run_result *result,
                               const struct fl_cells *cells, bool crash) {
    if (visit->answered && matches_answer(visit, result->trace_hash, cells, crash))
        return FL_RUN_SAME;
    if (visit->answered) {
        visit->header.distrusted = true;
        store_header(visit);
        return FL_RUN_DIFFERENT;
    }
    bool seen = visit->slot.key == visit->key;
    visit->slot = (struct slot){visit->key, NO_ANSWER};
    visit->answer =
        (struct answer){visit->key, result->trace_hash, (uint32_t)cells->count, crash, false};
    /* Only a run that nothing interrupted has evidence, even if that falls short. */
    if (result->verdict.outcome != FL_OUTCOME_INCONCLUSIVE || result->verdict.evidence.count > 0)
        add_answer(visit, cells);
    store(visit->cache->fd, &visit->slot, sizeof visit->slot, visit->slot_offset);
    return seen ? FL_RUN_AGAIN : FL_RUN_NEW;
}

enum fl_novelty fl_result_cache_note(struct fl_result_cache *cache, const struct fl_buffer *input,
                                     const struct fl_run_result *result,
                                     const struct fl_cells *cells, bool crash) {
    enum fl_novelty novelty = FL_RUN_AGAIN;
    struct visit visit;
    if (begin_visit(cache, input, &visit)) {
        novelty = take_in(&visit, result, cells, crash);
        end_visit(&visit);
    }
    return novelty;
}

void fl_result_cache_distrust(struct fl_result_cache *cache) {
    struct visit visit;
    if (!begin_visit(cache, &(struct fl_buffer){0}, &visit))
        return;
    visit.header.distrusted = true;
    store_header(&visit);
    end_visit(&visit);
}
