#include "feedback/feedback.h"

#include "feedback/trigger_points.h"
#include "feedback/typing.h"

#include <stdlib.h>

int fl_features_none(const struct fl_feedback_input *input, struct fl_coverage *coverage,
                     struct fl_error *err) {
    (void)input, (void)coverage, (void)err;
    return 0;
}

/* Mallory's happens-before summary, with the types of event. */
int fl_features_hb(const struct fl_feedback_input *input, struct fl_coverage *coverage,
                   struct fl_error *err) {
    (void)err;
    struct fl_typing *typing = fl_typing_create(input->timeline, input->guides->per_node);
    for (int type = 0; type < typing->input.type_count; type++)
        FL_PUSH(&coverage->features, typing->types[type].hash);
    fl_typing_pairs(typing, typing->input.first, typing->input.end, &coverage->features);
    fl_typing_destroy(typing);
    return 0;
}

int fl_features_model(const struct fl_feedback_input *input, struct fl_coverage *coverage,
                      struct fl_error *err) {
    (void)err;
    FL_EACH (state, &input->model->states)
        FL_PUSH(&coverage->features, state->hash);
    return 0;
}

int fl_features_edges(const struct fl_feedback_input *input, struct fl_coverage *coverage,
                      struct fl_error *err) {
    FL_EACH (edge, &coverage->edges)
        FL_PUSH(&coverage->features, *edge);
    return input->completed ? fl_edges_require(input->edges, err) : 0;
}

static void start(struct fl_feedback_progress *progress, const struct fl_guides *guides,
                  const struct fl_timeline *timeline) {
    if (progress->windower)
        return;
    progress->windower = fl_windower_create(timeline, fl_state_measure);
    if (!fl_guides_blind(guides->set))
        progress->signals = fl_signals_create(timeline, guides->set);
}

void fl_feedback_read_ahead(struct fl_feedback_progress *progress, const struct fl_guides *guides,
                            const struct fl_timeline *timeline, int64_t now_us) {
    start(progress, guides, timeline);
    fl_windower_advance(progress->windower, now_us, &progress->windows);
    if (progress->signals)
        fl_signals_advance(progress->signals, SIZE_MAX);
}

void fl_feedback_progress_free(struct fl_feedback_progress *progress) {
    fl_signals_destroy(progress->signals);
    if (progress->windower)
        fl_windower_destroy(progress->windower);
    free(progress->windows.items);
    *progress = (struct fl_feedback_progress){0};
}

static void add_signals(const struct fl_feedback_input *input, struct fl_signals *signals,
                        struct fl_coverage *coverage) {
    fl_signals_advance(signals, input->healed_event ? input->healed_event : SIZE_MAX);
    fl_signals_collect_hits(signals, input->assertions, FL_FAMILY_ASSERTION, input->filter,
                            &coverage->features, &coverage->moments);
    if (fl_guides_has(input->guides->set, FL_GUIDE_CODE))
        fl_signals_collect_hits(signals, input->blocks, FL_FAMILY_BLOCK, input->filter,
                                &coverage->features, &coverage->moments);
    fl_signals_collect(signals, input->filter, &coverage->features, &coverage->moments);
}

static void measure(const struct fl_feedback_input *input, struct fl_feedback_progress *progress,
                    struct fl_coverage *coverage) {
    FL_EACH (window, &progress->windows)
        FL_PUSH(&coverage->windows, *window);
    fl_windower_advance(progress->windower, INT64_MAX, &coverage->windows);
    struct fl_state_table table = fl_state_table_make(fl_state_measure.threshold, FL_STATES_MAX);
    FL_EACH (window, &coverage->windows)
        if (!fl_state_table_find(&table, &window->sketch, 0))
            fl_state_table_add(&table, &window->sketch);
    coverage->state_count = table.states.count;
    free(table.states.items);
    size_t count = 0;
    const uint64_t *edges = input->edges ? fl_edges_taken(input->edges, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        FL_PUSH(&coverage->edges, edges[i]);
}

int fl_feedback_collect(const struct fl_feedback_input *input,
                        struct fl_feedback_progress *progress, struct fl_coverage *coverage,
                        struct fl_error *err) {
#define ROW(id, name, features, ...) fl_features_##features,
    static fl_feature_source *const sources[] = {FL_GUIDE_TABLE(ROW)};
    fl_guide_set set = input->guides->set;
    start(progress, input->guides, input->timeline);
    measure(input, progress, coverage);
    if (fl_guides_blind(set))
        return 0;
    if (fl_guides_with(set, FL_GUIDE_IS_LIVE))
        fl_trigger_points_of(input->timeline, &coverage->points);
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++) {
        bool wanted = fl_guides_has(set, guide);
        for (enum fl_guide earlier = 0; earlier < guide; earlier++)
            wanted &= !fl_guides_has(set, earlier) || sources[earlier] != sources[guide];
        if (wanted && sources[guide](input, coverage, err) != 0)
            return -1;
    }
    add_signals(input, progress->signals, coverage);
    return 0;
}

void fl_coverage_free(struct fl_coverage *coverage) {
    free(coverage->features.items);
    fl_moments_free(&coverage->moments);
    free(coverage->points.items);
    free(coverage->windows.items);
    free(coverage->edges.items);
    *coverage = (struct fl_coverage){0};
}
