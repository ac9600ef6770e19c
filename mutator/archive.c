#include "mutator/archive.h"

#include "base/file.h"
#include "base/table.h"
#include "proto/exchange/shared_state.h"
#include "proto/length.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE = 1024,     /* Of a family's cells, so many are weighed for a pick. */
    DURATIONS_MAX = 3, /* No moment is later than so many workloads. */
    WAYS_MAX = 12,
    SHARES_OF_BLOCKS = 2, /* Other signals have several families each. */
    COMMON_RUNS = 6,      /* The archive has enough ways to a feature that so many runs had. */
};

/* One way to a feature. */
struct way {
    struct fl_pick pick;
    float prior; /* The part of its weight that never changes. */
    uint32_t tries;
};

/* A feature, with the moments at which runs had it. */
struct cell {
    uint32_t slot, tries;
    float prior; /* The best of its ways. */
    FL_VEC(struct way) ways;
};

struct fl_archive {
    char *folder;
    struct fl_table files; /* The hashes of their names. */
    FL_VEC(struct fl_entry *) entries;
    FL_VEC(struct cell *) families[FL_FAMILIES];
    struct fl_table positions;       /* Of each feature's cell in its family, plus 1. */
    uint32_t runs[FL_FEATURE_SLOTS]; /* That came upon each feature by themselves. */
};

struct fl_archive *fl_archive_create(const char *worker_folder) {
    struct fl_archive *archive = fl_alloc(sizeof *archive);
    archive->folder = fl_strdup(worker_folder);
    return archive;
}

void fl_archive_destroy(struct fl_archive *archive) {
    if (!archive)
        return;
    FL_EACH (entry, &archive->entries) {
        fl_buffer_free(&(*entry)->bytes);
        fl_moments_free(&(*entry)->moments);
        free(*entry);
    }
    for (int family = 0; family < FL_FAMILIES; family++) {
        FL_EACH (cell, &archive->families[family]) {
            free((*cell)->ways.items);
            free(*cell);
        }
        free(archive->families[family].items);
    }
    fl_table_free(&archive->positions);
    free(archive->entries.items);
    fl_table_free(&archive->files);
    free(archive->folder);
    free(archive);
}

/* ---- Adding ---- */

/* Returns true the first time. */
static bool learn(struct fl_table *table, uint64_t hash) {
    bool is_new = !fl_table_get(table, hash);
    fl_table_put(table, hash, 1);
    return is_new;
}

static uint64_t hash_of_text(const char *text) {
    return fl_input_hash(text, strlen(text));
}

static uint64_t hash_of_settings(const struct fl_names *settings) {
    uint64_t hash = 1;
    FL_EACH (setting, settings)
        hash += hash_of_text(*setting);
    return hash;
}

static struct cell *cell_of(struct fl_archive *archive, const struct fl_rare_moment *moment) {
    uint64_t key = (moment->feature + moment->family) | UINT64_C(1) << 63;
    uint64_t position = fl_table_get(&archive->positions, key);
    if (position)
        return archive->families[moment->family].items[position - 1];
    struct cell *cell = fl_alloc(sizeof *cell);
    cell->slot = moment->feature % FL_FEATURE_SLOTS;
    FL_PUSH(&archive->families[moment->family], cell);
    fl_table_put(&archive->positions, key, archive->families[moment->family].count);
    return cell;
}

static double weight_of_way(const struct way *way) {
    return way->prior / (1.0 + way->tries);
}

static void add_way(struct cell *cell, struct way way) {
    cell->prior = FL_MAX(cell->prior, way.prior);
    if (cell->ways.count < WAYS_MAX) {
        FL_PUSH(&cell->ways, way);
        return;
    }
    struct way *worst = cell->ways.items;
    FL_EACH (other, &cell->ways)
        if (weight_of_way(other) < weight_of_way(worst))
            worst = other;
    if (weight_of_way(worst) < weight_of_way(&way))
        *worst = way;
}

static void add_moments(struct fl_archive *archive, struct fl_entry *entry,
                        const struct fl_schedule *schedule) {
    entry->settings = hash_of_settings(&schedule->settings);
    uint32_t duration_us = schedule->profile.duration_us;
    FL_EACH (moment, &entry->moments) {
        double durations = duration_us > 0 ? (double)moment->time_us / duration_us : 0;
        if (durations >= DURATIONS_MAX)
            continue;
        double prior = (1 + moment->disagreement) / (1 + durations);
        add_way(cell_of(archive, moment),
                (struct way){.pick = {entry, moment}, .prior = (float)prior});
    }
}

void fl_archive_add(struct fl_archive *archive, const char *path) {
    static const char prefix[] = "id:";
    const char *name = basename(path);
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !learn(&archive->files, hash_of_text(name)))
        return;
    struct fl_entry *entry = fl_alloc(sizeof *entry);
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    FL_PUSH(&archive->entries, entry);
    entry->id = strtoul(name + strlen(prefix), NULL, 10);
    if (fl_file_read(path, FL_SCHEDULE_BYTES_MAX, &entry->bytes, &ignored) != 0 ||
        fl_schedule_parse(entry->bytes.data, entry->bytes.size, &schedule, &ignored) != 0)
        return;
    fl_moments_load(archive->folder, fl_input_hash(entry->bytes.data, entry->bytes.size),
                    &entry->moments);
    fl_schedule_restore_length(&schedule);
    add_moments(archive, entry, &schedule);
    fl_schedule_free(&schedule);
}

/* In the order of the names, so that a campaign repeats. */
void fl_archive_scan(struct fl_archive *archive) {
    char *queue = fl_format("%s/queue", archive->folder);
    struct dirent **files = NULL;
    int count = scandir(queue, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = fl_format("%s/%s", queue, files[i]->d_name);
        fl_archive_add(archive, path);
        free(path);
        free(files[i]);
    }
    free(files);
    free(queue);
}

/* ---- Choosing ---- */

static double weight_of(const struct fl_archive *archive, const struct cell *cell) {
    return cell->prior / (1.0 + archive->runs[cell->slot] + cell->tries);
}

static bool draws(struct fl_rng *rng, double weight, double *total) {
    *total += weight;
    return (double)(fl_rng_next(rng) >> 11) * 0x1p-53 * *total < weight;
}

static bool fits(const struct way *way, uint64_t settings) {
    return !settings || way->pick.entry->settings == settings;
}

static bool has_way(const struct cell *cell, uint64_t settings) {
    FL_EACH (way, &cell->ways)
        if (fits(way, settings))
            return true;
    return false;
}

/* NULL if the family has no cell for those settings. */
static struct cell *pick_in(const struct fl_archive *archive, enum fl_family family,
                            struct fl_rng *rng, uint64_t settings) {
    size_t count = archive->families[family].count;
    struct cell *picked = NULL;
    double total = 0;
    for (size_t i = 0; i < FL_MIN(count, SAMPLE); i++) {
        struct cell *cell =
            archive->families[family].items[count > SAMPLE ? fl_rng_below(rng, count) : i];
        if (has_way(cell, settings) && draws(rng, weight_of(archive, cell), &total))
            picked = cell;
    }
    return picked;
}

/* Each family has its share, or else the one with the finest grain would get all. */
bool fl_archive_pick(struct fl_archive *archive, struct fl_rng *rng,
                     const struct fl_names *settings, unsigned runs, struct fl_pick *pick) {
    uint64_t wanted = settings ? hash_of_settings(settings) : 0;
    struct cell *cell = NULL;
    double total = 0;
    for (enum fl_family family = 0; family < FL_FAMILIES; family++) {
        struct cell *best = pick_in(archive, family, rng, wanted);
        if (best && draws(rng, family == FL_FAMILY_BLOCK ? SHARES_OF_BLOCKS : 1, &total))
            cell = best;
    }
    if (!cell)
        return false;
    struct way *picked = cell->ways.items;
    total = 0;
    FL_EACH (way, &cell->ways)
        if (fits(way, wanted) && draws(rng, weight_of_way(way), &total))
            picked = way;
    picked->tries++;
    cell->tries += runs;
    *pick = picked->pick;
    return true;
}

void fl_archive_count(struct fl_archive *archive, struct fl_shared_state *shared) {
    for (size_t i = 0; i < FL_MIN(shared->sighting_count, FL_SHARED_SIGHTINGS); i++) {
        uint32_t slot = shared->sightings[i] % FL_FEATURE_SLOTS;
        if (++archive->runs[slot] == COMMON_RUNS)
            shared->common[slot / CHAR_BIT] |= 1U << slot % CHAR_BIT;
    }
    shared->sighting_count = 0;
}
