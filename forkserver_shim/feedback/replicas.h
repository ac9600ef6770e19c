/* replicas.h: the signal `states`, which is the cluster in the abstract.
 *
 * A node is described by its role, by what the faults in force do to it, by the counters in which
 * it lags, and by whether it has unsynced writes or messages on their way to it. Features are such
 * descriptions of one node, of two and of all, and how the numbers in an event compare with what
 * the nodes hold. None depends on a node's name, or on how large a counter is. */
#pragma once

#include "feedback/signal.h"

struct fl_replicas;

struct fl_replicas *fl_replicas_create(int node_count);
/* Accepts NULL. */
void fl_replicas_destroy(struct fl_replicas *replicas);

/* At time 0. */
void fl_replicas_begin(struct fl_replicas *replicas);
/* A client's request has succeeded. */
void fl_replicas_served(struct fl_replicas *replicas);
/* Also keeps the disagreement of `firsts` up to date. */
void fl_replicas_follow(struct fl_replicas *replicas, const struct fl_sighting *sighting,
                        struct fl_firsts *firsts);
