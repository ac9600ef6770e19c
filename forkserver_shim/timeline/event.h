/* event.h: one thing that happened in a run. target/class_name.h has the names of classes. */
#pragma once

#include "protocol/field.h"
#include "target/class_name.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FL_NO_EVENT = -1, FL_NO_MACHINE = -1 };

/* How a line starts with which code reports an event. */
#define FL_EVENT_LINE_START "event "

enum fl_event_kind {
    FL_EVENT_SEND,
    FL_EVENT_RECEIVE,
    FL_EVENT_DISK,
    FL_EVENT_LOG,
    FL_EVENT_START,
    FL_EVENT_EXIT,
    FL_EVENT_FAULT,
    FL_EVENT_CLIENT,
    FL_EVENT_CODE,
    FL_EVENT_LOOKUP, /* A query to the name server, or its answer. */
};

/* Its strings and fields last as long as the timeline. */
struct fl_event {
    int64_t time;    /* Of the simulation, in nanoseconds. */
    uint64_t digest; /* The trace hash up to and including this event. */
    const char *class_name;
    /* The log line without its line end, the path, or the detail of a fault, exit or operation.
     * For a message: empty, or why its framing lost step. It may hold any byte but NUL. */
    const char *text;
    const char *role;      /* Of the machine, just before the event; NULL if it had none. */
    const char *next_role; /* Just after it. */
    const struct fl_field *fields;
    uint32_t field_count;
    uint32_t class_id; /* Counts from 0 in order of first appearance, so it differs between runs. */
    uint32_t lamport;  /* Above that of every event that happens before this one. */
    uint32_t size;     /* Bytes of a message or a write. */
    int32_t cause;     /* For a receive, the index of its send; else FL_NO_EVENT. */
    /* Nodes come first, then clients. FL_NO_MACHINE marks a fault of the whole cluster, which
     * stands for one event on each machine. */
    int16_t machine;
    int16_t peer; /* The other end of a message, or FL_NO_MACHINE. */
    enum fl_event_kind kind;
    int32_t process; /* Of a client operation, as in the history. A machine may hold several. */
};

/* Returns the value of that field, or NULL. */
const char *fl_event_field(const struct fl_event *event, const char *name);
