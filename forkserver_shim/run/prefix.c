#include "run/prefix.h"

#include "run/session.h"
#include "workload/generator.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint64_t hash_number(uint64_t hash, int64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

/* Any setting counts from time 0, unless this file knows better. */
static uint64_t hash_start(const struct fl_run_settings *run_settings) {
    struct fl_run_settings rest = *run_settings;
    rest.has_duration = rest.has_windows = false;
    struct fl_names settings = {0};
    fl_run_settings_write(&rest, &settings);
    uint64_t hash = fl_run_settings_want_request(run_settings, 0);
    FL_EACH (setting, &settings)
        hash = XXH3_64bits_withSeed(*setting, strlen(*setting), hash);
    fl_names_free(&settings);
    return hash;
}

/* Keeps the order of equal times. */
static void add_mark(struct fl_prefixes *prefixes, int64_t time_us, uint64_t hash) {
    assert(prefixes->count < FL_PREFIX_MARKS_MAX);
    size_t place = prefixes->count++;
    for (; place > 0 && prefixes->marks[place - 1].time_us > time_us; place--)
        prefixes->marks[place] = prefixes->marks[place - 1];
    prefixes->marks[place] = (struct fl_prefix_mark){time_us, hash};
}

/* A seed step can move a request within its slot while the client waits for it. So the workload may
 * look a little ahead in the windows. */
static void add_edge(struct fl_prefixes *prefixes, const struct fl_target *target,
                     const struct fl_run_settings *run_settings, int64_t edge_us) {
    if (target->workload.rate == 0 || target->workload.clients == 0) /* There are no requests. */
        return;
    if (edge_us == 0 || fl_run_settings_want_request(run_settings, edge_us) ==
                            fl_run_settings_want_request(run_settings, edge_us - 1))
        return;
    int64_t ahead_ns =
        fl_request_slot_due(&target->workload, (struct fl_request_slot){.number = 2});
    add_mark(prefixes, FL_MAX(edge_us - ahead_ns / FL_US - 1, 0), hash_number(0, edge_us));
}

void fl_prefixes_of(const struct fl_target *target, const struct fl_schedule *schedule,
                    const struct fl_run_settings *run_settings, struct fl_prefixes *prefixes) {
    prefixes->boot = 0;
    prefixes->start = hash_start(run_settings);
    prefixes->end_us = fl_workload_length_ns(target, run_settings, schedule) / FL_US;
    prefixes->is_open = false;
    prefixes->forecast = (struct fl_forecast){0};
    prefixes->count = 0;
    for (size_t i = 0; run_settings->has_windows && i < run_settings->window_count; i++) {
        add_edge(prefixes, target, run_settings, run_settings->windows[i].from_us);
        add_edge(prefixes, target, run_settings, run_settings->windows[i].to_us);
    }
    FL_EACH (step, &schedule->steps)
        add_mark(prefixes, step->time_us, fl_step_hash(step));
    uint64_t hash = prefixes->start;
    for (size_t i = 0; i < prefixes->count; i++) {
        struct fl_prefix_mark *mark = &prefixes->marks[i];
        hash = mark->hash = XXH3_64bits_withSeed(mark, sizeof *mark, hash);
    }
}

void fl_prefixes_open_at(struct fl_prefixes *prefixes, int64_t time_us) {
    prefixes->is_open = true;
    prefixes->end_us = FL_MIN(prefixes->end_us, time_us);
}

void fl_prefixes_copy(const struct fl_prefixes *from, struct fl_prefixes *to) {
    memcpy(to, from, offsetof(struct fl_prefixes, marks) + from->count * sizeof *from->marks);
}

static uint64_t hash_of_first(const struct fl_prefixes *prefixes, size_t count) {
    return count > 0 ? prefixes->marks[count - 1].hash : prefixes->start;
}

struct fl_prefix fl_prefix_at(const struct fl_prefixes *prefixes, int64_t time_us) {
    size_t low = 0, high = prefixes->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (prefixes->marks[middle].time_us < time_us)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct fl_prefix){time_us, hash_of_first(prefixes, low)};
}

bool fl_prefixes_have(const struct fl_prefixes *prefixes, struct fl_prefix prefix) {
    return prefix.time_us <= prefixes->end_us &&
           fl_prefix_at(prefixes, prefix.time_us).hash == prefix.hash;
}

static int64_t end_of_first(const struct fl_prefixes *prefixes, size_t count) {
    return count < prefixes->count ? FL_MIN(prefixes->marks[count].time_us, prefixes->end_us)
                                   : prefixes->end_us;
}

int64_t fl_prefixes_shared_us(const struct fl_prefixes *first, const struct fl_prefixes *second) {
    if (first->boot != second->boot || first->start != second->start)
        return 0;
    size_t same = 0;
    while (same < FL_MIN(first->count, second->count) &&
           first->marks[same].hash == second->marks[same].hash)
        same++;
    return FL_MIN(end_of_first(first, same), end_of_first(second, same));
}

bool fl_prefixes_equal(const struct fl_prefixes *first, const struct fl_prefixes *second) {
    return !first->is_open && !second->is_open && first->boot == second->boot &&
           first->end_us == second->end_us &&
           hash_of_first(first, first->count) == hash_of_first(second, second->count);
}
