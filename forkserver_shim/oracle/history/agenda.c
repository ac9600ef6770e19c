#include "oracle/history/agenda.h"

#include <stdlib.h>

static int compare(uint32_t a, uint32_t b) {
    return a < b ? -1 : a > b;
}

int fl_access_compare_effects(const struct fl_access *a, const struct fl_access *b) {
    if (a->kind != b->kind)
        return compare(a->kind, b->kind);
    if (a->leaves != b->leaves || a->kind != FL_ACCESS_SWAP)
        return compare(a->leaves, b->leaves);
    return compare(a->expects, b->expects);
}

static int compare_arrivals(const void *a, const void *b, void *agenda) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = compare(fl_agenda_at(agenda, left)->start, fl_agenda_at(agenda, right)->start);
    return order ? order : compare(left, right);
}

static int compare_unknown(const void *a, const void *b, void *agenda) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct fl_access *accesses = ((const struct fl_agenda *)agenda)->accesses;
    int order = fl_access_compare_effects(&accesses[left], &accesses[right]);
    return order ? order : compare(left, right);
}

static void form_pools(struct fl_agenda *agenda) {
    qsort_r(agenda->unknown.items, agenda->unknown.count, sizeof *agenda->unknown.items,
            compare_unknown, agenda);
    const struct fl_access *previous = NULL;
    for (size_t i = 0; i < agenda->unknown.count; i++) {
        const struct fl_access *access = &agenda->accesses[agenda->unknown.items[i]];
        if (!previous || fl_access_compare_effects(previous, access) != 0)
            FL_PUSH(&agenda->pools, (struct fl_pool){access, i, 0});
        agenda->pools.items[agenda->pools.count - 1].count++;
        previous = access;
    }
}

struct fl_agenda fl_agenda_make(const struct fl_register *reg) {
    struct fl_agenda agenda = {.accesses = reg->accesses.items};
    agenda.by_end = fl_register_by_end(reg, &agenda.ranks);
    agenda.arrivals = fl_alloc(agenda.ranks * sizeof *agenda.arrivals);
    for (size_t rank = 0; rank < agenda.ranks; rank++)
        agenda.arrivals[rank] = rank;
    qsort_r(agenda.arrivals, agenda.ranks, sizeof *agenda.arrivals, compare_arrivals, &agenda);
    for (size_t i = 0; i < reg->accesses.count; i++) {
        const struct fl_access *access = &agenda.accesses[i];
        if (access->end == FL_NEVER && !access->failed && access->kind != FL_ACCESS_DROPPED &&
            access->leaves != FL_UNSEEN)
            FL_PUSH(&agenda.unknown, i);
    }
    if (agenda.unknown.count > 0)
        form_pools(&agenda);
    return agenda;
}

void fl_agenda_free(struct fl_agenda *agenda) {
    free(agenda->by_end);
    free(agenda->arrivals);
    free(agenda->unknown.items);
    free(agenda->pools.items);
}

bool fl_agenda_has_spare(const struct fl_agenda *agenda, const struct fl_pool *pool, uint32_t used,
                         uint32_t now) {
    return used < pool->count &&
           agenda->accesses[agenda->unknown.items[pool->first + used]].start < now;
}
