/* orders.h: the signal `orders`, which is happens-before over short causal windows.
 *
 * An event is unusual if its node has had none of its class for a while. A node's window is the
 * last few unusual events in its causal past, and each unusual event makes a feature with each of
 * those. What a node did long ago can still matter after a restart or in another role, so each
 * class also makes a feature with the next few such changes of its node. */
#pragma once

#include "feedback/signal.h"

struct fl_orders;

/* `while_ns` is how long "a while" is. */
struct fl_orders *fl_orders_create(int node_count, int64_t while_ns);
/* Accepts NULL. */
void fl_orders_destroy(struct fl_orders *orders);

void fl_orders_follow(struct fl_orders *orders, const struct fl_sighting *sighting,
                      struct fl_firsts *firsts);
