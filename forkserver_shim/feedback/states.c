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

static uint64_t window_state(const struct fl_typing *typing,
                             const struct fl_summary_input *window) {
    struct fl_summary summary = fl_summarise(window);
    uint64_t minima[MINIMA];
    memset(minima, 0xff, sizeof minima);
    for (int after = 0; after < window->type_count; after++)
        for (int before = -1; (before = fl_summary_next(&summary, before, after)) >= 0;)
            for (int i = 0; i < MINIMA; i++) {
                uint64_t hash = fl_typing_pair(typing, (uint64_t)i, before, after);
                minima[i] = FL_MIN(minima[i], hash);
            }
    free(summary.rows);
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
    struct fl_summary_input window = typing->input;
    for (; window.first < typing->input.end; window.first = window.end) {
        int64_t number = (window.events[window.first].time - origin) / WINDOW_NS;
        window.end = window.first + 1;
        while (window.end < typing->input.end &&
               window.events[window.end].time < origin + (number + 1) * WINDOW_NS)
            window.end++;
        add_once(states, window_state(typing, &window));
    }
    fl_typing_destroy(typing);
}
