/* archive.h: AFL's queue as an archive of rare moments, and the choice of one to branch from.
 *
 * AFL's own choice knows neither moments nor rarity, and costs more than a run. So the mutator
 * reads the queue's files itself, and counts the features of all its mutants. */
#pragma once

#include "base/buffer.h"
#include "proto/exchange/moments.h"
#include "proto/exchange/shared_state.h"

struct fl_archive;

struct fl_archive *fl_archive_create(const char *worker_folder);
/* Accepts NULL. */
void fl_archive_destroy(struct fl_archive *archive);

/* Takes in a file of the queue, unless it has before. */
void fl_archive_add(struct fl_archive *archive, const char *path);
/* The same for every file, as AFL does not announce those from seeds or other workers. */
void fl_archive_scan(struct fl_archive *archive);

struct fl_entry {
    unsigned id; /* AFL's. */
    struct fl_buffer bytes;
    struct fl_moments moments;
    uint64_t settings; /* A hash of them. */
};

/* Its pointers last as long as the archive. */
struct fl_pick {
    struct fl_entry *entry;
    const struct fl_rare_moment *moment;
};

/* For that many runs. Rare and seldom tried moments are the likeliest. Unless `settings` is NULL,
 * only entries with those count. False if there is none. */
bool fl_archive_pick(struct fl_archive *archive, struct fl_rng *rng,
                     const struct fl_names *settings, unsigned runs, struct fl_pick *pick);

/* Takes the sightings of the last run out of `shared`, and marks there the features that have
 * become common. */
void fl_archive_count(struct fl_archive *archive, struct fl_shared_state *shared);
