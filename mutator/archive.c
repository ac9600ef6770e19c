#include "mutator/archive.h"

#include "base/file.h"
#include "base/knob.h"
#include "base/table.h"
#include "proto/exchange/shared_state.h"
#include "proto/exchange/short_runs.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 1 << 20,
    SAMPLE = 1024,     /* Of a family's moments, so many are weighed for a pick. */
    DURATIONS_MAX = 3, /* No moment is later than so many workloads. */
    CLASS_ATTEMPTS = 16,
};

struct tally {
    uint32_t runs, tries;
};

struct candidate {
    struct fl_pick pick;
    uint32_t slot;
    float prior; /* The part of its weight that never changes. */
};

struct fl_archive {
    char *folder;
    struct fl_table files; /* The hashes of their names. */
    FL_VEC(struct fl_entry *) entries;
    FL_VEC(struct candidate) families[FL_FAMILIES];
    FL_VEC(struct fl_pick) classes;
    struct fl_table known_classes;
    struct tally tallies[SLOTS]; /* By feature. Features may share one. */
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
    for (int family = 0; family < FL_FAMILIES; family++)
        free(archive->families[family].items);
    free(archive->entries.items);
    free(archive->classes.items);
    fl_table_free(&archive->files);
    fl_table_free(&archive->known_classes);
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

static void add_moments(struct fl_archive *archive, struct fl_entry *entry,
                        const struct fl_schedule *schedule) {
    entry->settings = hash_of_settings(&schedule->settings);
    uint32_t duration_us = schedule->profile.duration_us;
    FL_EACH (moment, &entry->moments) {
        const struct fl_trigger_point *point = &moment->point;
        double durations = duration_us > 0 ? (double)point->time_us / duration_us : 0;
        if (durations >= DURATIONS_MAX)
            continue;
        double prior = pow(1 + moment->disagreement, K("dis", 10) / 10.0) /
                       pow(1 + durations, K("late", 10) / 10.0);
        FL_PUSH(&archive->families[moment->family],
                (struct candidate){{entry, moment}, point->kind % SLOTS, (float)prior});
        if (point->count > 0 &&
            learn(&archive->known_classes, entry->settings + hash_of_text(point->class_name)))
            FL_PUSH(&archive->classes, (struct fl_pick){entry, moment});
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

static double weight_of(const struct fl_archive *archive, const struct candidate *candidate) {
    struct tally tally = archive->tallies[candidate->slot];
    const struct fl_entry *entry = candidate->pick.entry;
    double yield = K("yield", 1) ? (entry->finds + 4.0) / (entry->tries + 8.0) : 1;
    double rarity = K("sq", 0) ? sqrt(tally.runs + 1.0) : tally.runs + 1.0;
    return candidate->prior * yield / (rarity * (1 + tally.tries / 8.0));
}

static bool draws(struct fl_rng *rng, double weight, double *total) {
    *total += weight;
    return (double)(fl_rng_next(rng) >> 11) * 0x1p-53 * *total < weight;
}

/* Returns the weight of the whole family. */
static double pick_in(const struct fl_archive *archive, enum fl_family family, struct fl_rng *rng,
                      uint64_t settings, struct fl_pick *pick) {
    size_t count = archive->families[family].count, weighed = FL_MIN(count, SAMPLE);
    double total = 0;
    for (size_t i = 0; i < weighed; i++) {
        const struct candidate *candidate =
            &archive->families[family].items[count > SAMPLE ? fl_rng_below(rng, count) : i];
        if ((!settings || candidate->pick.entry->settings == settings) &&
            draws(rng, weight_of(archive, candidate), &total))
            *pick = candidate->pick;
    }
    return weighed > 0 ? total * (double)count / (double)weighed : 0;
}

bool fl_archive_pick(const struct fl_archive *archive, struct fl_rng *rng,
                     const struct fl_names *settings, struct fl_pick *pick) {
    double total = 0;
    for (enum fl_family family = 0; family < FL_FAMILIES; family++) {
        struct fl_pick best;
        double weight =
            pick_in(archive, family, rng, settings ? hash_of_settings(settings) : 0, &best);
        if (weight > 0 && draws(rng, pow(weight, K("gamma", 3) / 10.0), &total))
            *pick = best;
    }
    if (total > 0 && getenv("K_log")) {
        FILE *f = fopen(getenv("K_log"), "a");
        const struct fl_rare_moment *m = pick->moment;
        struct tally t = archive->tallies[m->point.kind % SLOTS];
        fprintf(f, "fam %d id %u t %u dis %d runs %u tries %u n%d %s |", m->family, pick->entry->id,
                m->point.time_us / 1000, m->disagreement, t.runs, t.tries, m->point.node + 1,
                m->point.class_name);
        for (int i = 0; i < FL_FAMILIES; i++)
            fprintf(f, " %zu", archive->families[i].count);
        fprintf(f, "\n");
        fclose(f);
    }
    return total > 0;
}

const struct fl_trigger_point *fl_archive_any_class(const struct fl_archive *archive,
                                                    struct fl_rng *rng,
                                                    const struct fl_entry *entry) {
    for (int attempt = 0; attempt < CLASS_ATTEMPTS && archive->classes.count > 0; attempt++) {
        const struct fl_pick *pick =
            &archive->classes.items[fl_rng_below(rng, archive->classes.count)];
        if (pick->entry->settings == entry->settings)
            return &pick->moment->point;
    }
    return NULL;
}

void fl_archive_count(struct fl_archive *archive, const struct fl_pick *pick,
                      const uint32_t *features, size_t count, uint32_t news) {
    for (size_t i = 0; i < count; i++)
        archive->tallies[features[i] % SLOTS].runs++;
    if (!pick)
        return;
    archive->tallies[pick->moment->point.kind % SLOTS].tries++;
    pick->entry->tries++;
    pick->entry->finds += news > 0;
}
