#include "sim/core/agenda.h"

/* Slots count from 1. */
static struct fl_timer *at(const struct fl_agenda *agenda, size_t slot) {
    return agenda->heap.items[slot - 1];
}

static void place(struct fl_agenda *agenda, struct fl_timer *timer, size_t slot) {
    agenda->heap.items[slot - 1] = timer;
    timer->slot = slot;
}

static bool before(const struct fl_timer *a, const struct fl_timer *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void settle(struct fl_agenda *agenda, struct fl_timer *timer, size_t slot) {
    for (; slot > 1 && before(timer, at(agenda, slot / 2)); slot /= 2)
        place(agenda, at(agenda, slot / 2), slot);
    for (size_t child = slot * 2; child <= agenda->heap.count; slot = child, child *= 2) {
        if (child < agenda->heap.count && before(at(agenda, child + 1), at(agenda, child)))
            child++;
        if (!before(at(agenda, child), timer))
            break;
        place(agenda, at(agenda, child), slot);
    }
    place(agenda, timer, slot);
}

void fl_agenda_arm(struct fl_agenda *agenda, struct fl_timer *timer, int64_t time) {
    timer->time = FL_MAX(time, agenda->now);
    timer->order = agenda->armings++;
    if (timer->slot == 0) {
        FL_PUSH(&agenda->heap, timer);
        timer->slot = agenda->heap.count;
    }
    settle(agenda, timer, timer->slot);
}

void fl_agenda_cancel(struct fl_agenda *agenda, struct fl_timer *timer) {
    if (timer->slot == 0)
        return;
    struct fl_timer *last = agenda->heap.items[--agenda->heap.count];
    if (last != timer)
        settle(agenda, last, timer->slot);
    timer->slot = 0;
}

bool fl_agenda_fire(struct fl_agenda *agenda, int64_t limit) {
    if (agenda->heap.count == 0 || at(agenda, 1)->time > limit)
        return false;
    struct fl_timer *timer = at(agenda, 1);
    fl_agenda_cancel(agenda, timer);
    agenda->now = FL_MAX(agenda->now, timer->time);
    timer->fire(timer->owner);
    return true;
}
