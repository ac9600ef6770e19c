/* A state is a short MinHash signature of the summary of one window of time. Two windows whose
 * summaries have a share J of their pairs in common are one state with probability J^MINIMA, so
 * similar windows are grouped with no memory of other runs. */
#include "feedback/feedback.h"
#include "feedback/typing.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define WINDOW_NS (2500 * FL_MS)
enum { MINIMA = 4 };

static uint64_t window_state(const struct fl_typing *typing, size_t first, size_t end) {
    struct fl_features pairs = {0};
    fl_typing_pairs(typing, first, end, &pairs);
    uint64_t minima[MINIMA];
    memset(minima, 0xff, sizeof minima);
    FL_EACH (pair, &pairs)
        for (uint64_t i = 0; i < MINIMA; i++) {
            uint64_t hash = XXH3_64bits_withSeed(pair, sizeof *pair, i);
            minima[i] = FL_MIN(minima[i], hash);
        }
    free(pairs.items);
    return XXH3_64bits(minima, sizeof minima);
}

static void add_once(struct fl_features *states, uint64_t state) {
    FL_EACH (known, states)
        if (*known == state)
            return;
    FL_PUSH(states, state);
}

void fl_feedback_states(const struct fl_timeline *timeline, struct fl_features *states) {
    struct fl_typing *typing = fl_typing_create(timeline);
    int64_t origin = fl_timeline_origin_time(timeline);
    const struct fl_summary_input *all = &typing->input;
    for (size_t first = all->first, end = first; first < all->end; first = end) {
        int64_t number = (all->events[first].time - origin) / WINDOW_NS;
        while (end < all->end && all->events[end].time < origin + (number + 1) * WINDOW_NS)
            end++;
        add_once(states, window_state(typing, first, end));
    }
    fl_typing_destroy(typing);
}
