/* feedback.h: turns the record of a finished run into features, as its guides want them. */
#pragma once

#include "code/edges.h"
#include "feedback/signals.h"
#include "feedback/states.h"
#include "model/replay.h"
#include "proto/exchange/guides.h"
#include "proto/exchange/trigger_point.h"
#include "timeline/hit.h"

/* The parts of a run's record that features come from. */
struct fl_feedback_input {
    const struct fl_guides *guides;
    const struct fl_timeline *timeline;
    bool completed; /* The run reached its end. */
    const struct fl_edges *edges;
    const struct fl_hits *blocks; /* NULL unless the runner records them. */
    const struct fl_model_replay *model;
    const struct fl_hits *assertions; /* Of those in the nodes' code. May be NULL. */
    /* The position of the first event after the workload, or 0 if that did not end. No step can
     * come then, so the signals stop there. */
    size_t healed_event;
    struct fl_moment_filter filter;
};

/* How far a timeline has been read. All zeroes is at its start. */
struct fl_feedback_progress {
    struct fl_signals *signals;
    struct fl_windower *windower;
    struct fl_windows windows;
};

/* For a checkpoint in the workload: does the part of fl_feedback_collect that its runs share. */
void fl_feedback_read_ahead(struct fl_feedback_progress *progress, const struct fl_guides *guides,
                            const struct fl_timeline *timeline, int64_t now_us);
void fl_feedback_progress_free(struct fl_feedback_progress *progress);

/* What a search learns from a run. All zeroes is empty. */
struct fl_coverage {
    struct fl_features features;     /* For AFL's bitmap. */
    struct fl_moments moments;       /* Those that the filter wants. The caller adds the steps. */
    struct fl_trigger_points points; /* Only for a guide that makes live runs. */
    /* The rest is the same under every guide, so that guides compare. */
    struct fl_windows windows; /* By fl_state_measure. */
    size_t state_count;        /* Of those, with no regard to other runs. */
    struct fl_features edges;
};

/* Fills the empty `coverage`, which the caller frees in any case. Fails if the record lacks what a
 * guide needs. */
int fl_feedback_collect(const struct fl_feedback_input *input,
                        struct fl_feedback_progress *progress, struct fl_coverage *coverage,
                        struct fl_error *err);
void fl_coverage_free(struct fl_coverage *coverage);

/* What a row of FL_GUIDE_TABLE names. It appends to the features of `coverage`, whose other parts
 * are filled. */
typedef int fl_feature_source(const struct fl_feedback_input *input, struct fl_coverage *coverage,
                              struct fl_error *err);

#define FL_DECLARE_FEATURES(id, name, features, ...) fl_feature_source fl_features_##features;
FL_GUIDE_TABLE(FL_DECLARE_FEATURES)
