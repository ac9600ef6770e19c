/* trigger_points.h: tells the events of nodes apart by their circumstances, so that rare ones stand
 * out.
 *
 * The kind of an event is made of its class; its node's role; whether its first field, if that is a
 * number, is below, at or above the highest that the node has seen under that name; what the node
 * is busy with, which is the message that it last received, its start, or nothing; and whether it
 * is the first of its class in this role, for a message between nodes, or the first, the second or
 * a later one, for an event that the node reports. */
#pragma once

#include "proto/exchange/trigger_point.h"
#include "timeline/timeline.h"

/* Follows a timeline that may still grow. */
struct fl_point_reader;

struct fl_point_reader *fl_point_reader_create(const struct fl_timeline *timeline);
void fl_point_reader_destroy(struct fl_point_reader *reader);
/* Use only one of these two. The first takes in the next event, and the second all that are new.
 * Both return the kind of the last; 0 if that is no trigger point. */
uint64_t fl_point_reader_take(struct fl_point_reader *reader, const struct fl_event *event);
uint64_t fl_point_reader_advance(struct fl_point_reader *reader);

/* Describes the event at `index` as a trigger point that is counted from event `first` on, and
 * leaves `since_us` to the caller. False if no trigger can name it. */
bool fl_trigger_point_describe(const struct fl_timeline *timeline, size_t first, size_t index,
                               uint64_t kind, struct fl_trigger_point *point);

/* Appends the first event of each kind since time 0. Its trigger is of no use. */
void fl_trigger_points_of(const struct fl_timeline *timeline, struct fl_trigger_points *points);
