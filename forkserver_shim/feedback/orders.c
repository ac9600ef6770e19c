#include "feedback/orders.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW = 4, CHANGES_MAX = 3 };

/* The latest event of one class on one node. */
struct latest {
    int64_t time;
    uint64_t history; /* Its class, and the node's changes since. 0 if there has been none. */
    int changes;
};

struct node {
    uint64_t role;
    uint64_t window[WINDOW]; /* The latest first. */
    uint64_t sent;           /* The first of the window at its latest send. */
    FL_VEC(struct latest) classes;
};

struct fl_orders {
    int64_t while_ns;
    int node_count;
    struct node nodes[];
};

struct fl_orders *fl_orders_create(int node_count, int64_t while_ns) {
    struct fl_orders *orders = fl_alloc(sizeof *orders + node_count * sizeof(struct node));
    orders->while_ns = while_ns;
    orders->node_count = node_count;
    return orders;
}

void fl_orders_destroy(struct fl_orders *orders) {
    for (int node = 0; orders && node < orders->node_count; node++)
        free(orders->nodes[node].classes.items);
    free(orders);
}

static void enter_window(struct node *node, uint64_t type) {
    int place = 0;
    while (place < WINDOW - 1 && node->window[place] != type)
        place++;
    memmove(node->window + 1, node->window, place * sizeof *node->window);
    node->window[0] = type;
}

static void show_change(struct node *node, uint64_t change, struct fl_firsts *firsts) {
    FL_EACH (latest, &node->classes) {
        if (latest->history && latest->changes++ < CHANGES_MAX) {
            latest->history = fl_mix(latest->history, change);
            fl_firsts_add(firsts, FL_FAMILY_HISTORY, latest->history);
        }
    }
}

void fl_orders_follow(struct fl_orders *orders, const struct fl_sighting *sighting,
                      struct fl_firsts *firsts) {
    const struct fl_event *event = sighting->event;
    struct node *node = &orders->nodes[event->machine];
    if (event->kind == FL_EVENT_START ||
        (sighting->role_hash && sighting->role_hash != node->role)) {
        node->role = sighting->role_hash;
        show_change(node, node->role, firsts);
    }
    if (sighting->fault && (sighting->fault->is_undo || sighting->fault->of_workload))
        return;
    while (node->classes.count <= event->class_id)
        FL_PUSH(&node->classes, (struct latest){0});
    struct latest *latest = &node->classes.items[event->class_id];
    bool is_unusual = !latest->history || event->time - latest->time > orders->while_ns;
    *latest =
        (struct latest){event->time, sighting->class_hash | 1, sighting->fault ? CHANGES_MAX : 0};
    if (sighting->is_between_nodes && event->kind == FL_EVENT_SEND)
        node->sent = node->window[0];
    bool is_message = event->kind == FL_EVENT_SEND || event->kind == FL_EVENT_RECEIVE;
    if (!is_unusual || sighting->is_undeclared_line || (is_message && !sighting->is_between_nodes))
        return;
    if (event->kind == FL_EVENT_RECEIVE && orders->nodes[event->peer].sent)
        enter_window(node, orders->nodes[event->peer].sent);
    /* That a fault follows something only repeats the schedule. */
    uint64_t type = sighting->fault ? sighting->fault->undo + 1 : sighting->class_hash;
    for (int i = 0; i < WINDOW && node->window[i] && !sighting->fault; i++)
        fl_firsts_add(firsts, FL_FAMILY_ORDER, fl_mix(node->window[i], type));
    enter_window(node, type);
}
