#include "feedback/signals.h"

#include "feedback/orders.h"
#include "feedback/replicas.h"
#include "feedback/trigger_points.h"
#include "target/target.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { WHILES_IN_RUN = 6, FEATURES_MAX = 1 << 16 };

/* What all events of a class share. */
struct class {
    bool is_known, is_undeclared_line, is_success;
    enum fl_kind fault;
};

struct fl_signals {
    const struct fl_timeline *timeline;
    int node_count;
    size_t next;
    struct fl_firsts firsts;
    FL_VEC(struct class) classes;
    FL_VEC(uint8_t) disagreements; /* After each event. */
    /* Each is NULL unless it is wanted. */
    struct fl_point_reader *points;
    struct fl_replicas *replicas;
    struct fl_orders *orders;
};

void fl_firsts_add(struct fl_firsts *firsts, enum fl_family family, uint64_t feature) {
    if (family != FL_FAMILY_POINT) /* A live run knows those by their kind. */
        feature = fl_mix(feature, family) | UINT64_C(1) << 63;
    if (!firsts->is_open || firsts->list.count == FEATURES_MAX ||
        fl_table_get(&firsts->known, feature))
        return;
    fl_table_put(&firsts->known, feature, feature);
    FL_PUSH(&firsts->list, (struct fl_first){feature, firsts->event, family});
}

struct fl_signals *fl_signals_create(const struct fl_timeline *timeline, fl_guide_set guides) {
    const struct fl_target *target = fl_timeline_target(timeline);
    struct fl_signals *signals = fl_alloc(sizeof *signals);
    signals->timeline = timeline;
    signals->node_count = (int)target->nodes.count;
    signals->firsts.known.is_set = true;
    if (fl_guides_with(guides, FL_GUIDE_HAS_POINTS))
        signals->points = fl_point_reader_create(timeline);
    if (fl_guides_has(guides, FL_GUIDE_STATES))
        signals->replicas = fl_replicas_create(signals->node_count);
    if (fl_guides_has(guides, FL_GUIDE_ORDERS))
        signals->orders =
            fl_orders_create(signals->node_count, target->workload.duration_ns / WHILES_IN_RUN);
    return signals;
}

void fl_signals_destroy(struct fl_signals *signals) {
    if (!signals)
        return;
    fl_point_reader_destroy(signals->points);
    fl_replicas_destroy(signals->replicas);
    fl_orders_destroy(signals->orders);
    fl_table_free(&signals->firsts.known);
    free(signals->firsts.list.items);
    free(signals->classes.items);
    free(signals->disagreements.items);
    free(signals);
}

static const struct class *class_of(struct fl_signals *signals, const struct fl_event *event) {
    while (signals->classes.count <= event->class_id)
        FL_PUSH(&signals->classes, (struct class){0});
    struct class *class = &signals->classes.items[event->class_id];
    if (!class->is_known)
        *class = (struct class){.is_known = true,
                                .is_undeclared_line = fl_class_matches("line", event->class_name),
                                .is_success = fl_class_matches("ok", event->class_name),
                                .fault = event->kind == FL_EVENT_FAULT
                                             ? fl_kind_named(strchr(event->class_name, ':') + 1)
                                             : 0};
    return class;
}

static void follow(struct fl_signals *signals, const struct fl_event *event,
                   const struct fl_event_class *timeline_class) {
    const struct class *class = class_of(signals, event);
    struct fl_firsts *firsts = &signals->firsts;
    if (signals->replicas && class->is_success)
        fl_replicas_served(signals->replicas);
    if (event->machine < 0 || event->machine >= signals->node_count || timeline_class->ignored)
        return;
    const struct fl_sighting sighting = {
        .event = event,
        .class_hash = timeline_class->hash,
        .role_hash = event->next_role ? XXH3_64bits(event->next_role, strlen(event->next_role)) : 0,
        .fault = fl_kind_info(class->fault),
        .fault_kind = class->fault,
        .is_undeclared_line = class->is_undeclared_line,
        .is_between_nodes = event->peer >= 0 && event->peer < signals->node_count};
    if (signals->points && !sighting.fault) {
        fl_firsts_add(firsts, FL_FAMILY_CLASS, fl_mix(sighting.class_hash, sighting.role_hash));
        uint64_t kind = fl_point_reader_take(signals->points, event);
        if (kind)
            fl_firsts_add(firsts, FL_FAMILY_POINT, kind);
    }
    if (signals->replicas)
        fl_replicas_follow(signals->replicas, &sighting, firsts);
    if (signals->orders)
        fl_orders_follow(signals->orders, &sighting, firsts);
}

void fl_signals_advance(struct fl_signals *signals, size_t end) {
    size_t count = 0, class_count = 0;
    const struct fl_event *events = fl_timeline_events(signals->timeline, &count);
    const struct fl_event_class *classes = fl_timeline_classes(signals->timeline, &class_count);
    for (; signals->next < FL_MIN(count, end); signals->next++) {
        if (signals->next == fl_timeline_origin(signals->timeline)) {
            signals->firsts.is_open = true;
            if (signals->replicas)
                fl_replicas_begin(signals->replicas);
        }
        const struct fl_event *event = &events[signals->next];
        signals->firsts.event = signals->next;
        follow(signals, event, &classes[event->class_id]);
        FL_PUSH(&signals->disagreements, signals->firsts.disagreement);
    }
}

/* ---- Moments ---- */

static uint32_t time_us_of(const struct fl_signals *signals, int64_t time) {
    return FL_MIN((time - fl_timeline_origin_time(signals->timeline)) / FL_US, UINT32_MAX);
}

static void offer(const struct fl_signals *signals, struct fl_moment_filter filter,
                  struct fl_rare_moment moment, struct fl_moments *moments) {
    if (!filter.wants || !filter.wants(filter.context, moment.feature, moment.time_us))
        return;
    for (size_t i = moments->count; i-- > 0 && moments->items[i].event == moment.event;)
        if (moments->items[i].family == moment.family)
            return;
    moment.disagreement = signals->disagreements.items[moment.event];
    if (moments->count < FL_MOMENTS_MAX)
        FL_PUSH(moments, moment);
}

void fl_signals_collect(const struct fl_signals *signals, struct fl_moment_filter filter,
                        struct fl_features *features, struct fl_moments *moments) {
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(signals->timeline, &count);
    FL_EACH (first, &signals->firsts.list) {
        const struct fl_event *event = &events[first->event];
        FL_PUSH(features, first->feature);
        offer(signals, filter,
              (struct fl_rare_moment){.feature = first->feature,
                                      .time_us = time_us_of(signals, event->time),
                                      .event = first->event,
                                      .node = event->machine,
                                      .family = first->family,
                                      .is_event = true},
              moments);
    }
}

void fl_signals_collect_hits(const struct fl_signals *signals, const struct fl_hits *hits,
                             enum fl_family family, struct fl_moment_filter filter,
                             struct fl_features *features, struct fl_moments *moments) {
    for (size_t i = 0; hits && i < hits->count && hits->items[i].events <= signals->next; i++) {
        const struct fl_hit *hit = &hits->items[i];
        FL_PUSH(features, hit->feature);
        if (hit->events > fl_timeline_origin(signals->timeline) &&
            hit->machine < signals->node_count)
            offer(signals, filter,
                  (struct fl_rare_moment){.feature = hit->feature,
                                          .time_us = time_us_of(signals, hit->time),
                                          .event = hit->events - 1,
                                          .node = hit->machine,
                                          .family = family},
                  moments);
    }
}
