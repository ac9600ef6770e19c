/* network.c: faults of links. They add up until a node at either end is healed. */
#include "nemesis/state.h"
#include "sim/faults.h"

static bool same_faults(struct fl_link_faults a, struct fl_link_faults b) {
    return a.blocked == b.blocked && a.delay_ns == b.delay_ns &&
           a.bytes_per_second == b.bytes_per_second && a.loss_percent == b.loss_percent &&
           a.duplicate_percent == b.duplicate_percent && a.reorder_percent == b.reorder_percent;
}

static struct fl_link_faults with_step(struct fl_link_faults link, const struct fl_step *step) {
    switch (step->kind) {
    case FL_STEP_HEAL:
        return (struct fl_link_faults){0};
    case FL_STEP_DELAY:
        link.delay_ns = step->value * FL_US;
        break;
    case FL_STEP_THROTTLE:
        link.bytes_per_second = step->value;
        break;
    case FL_STEP_UDP_LOSS:
        link.loss_percent = step->value;
        break;
    case FL_STEP_UDP_DUPLICATE:
        link.duplicate_percent = step->value;
        break;
    case FL_STEP_UDP_REORDER:
        link.reorder_percent = step->value;
        break;
    default:
        link.blocked = true;
    }
    return link;
}

/* These all return how many links they changed. */

static int one_way(const struct fl_strike *strike, uint64_t senders, uint64_t receivers) {
    struct fl_sim *sim = strike->nemesis->sim;
    int changed = 0;
    FL_EACH_NODE (from, senders) {
        FL_EACH_NODE (to, receivers & ~FL_NODE_BIT(from)) {
            struct fl_link_faults before = fl_sim_link(sim, from, to);
            struct fl_link_faults after = with_step(before, strike->step);
            if (!same_faults(before, after)) {
                fl_sim_set_link(sim, from, to, after);
                changed++;
            }
        }
    }
    return changed;
}

static int both_ways(const struct fl_strike *strike, uint64_t left, uint64_t right) {
    int changed = one_way(strike, left, right);
    return changed + one_way(strike, right, left);
}

static int affect_links(const struct fl_strike *strike) {
    return strike->peers ? one_way(strike, strike->victims, strike->peers)
                         : both_ways(strike, strike->victims, strike->nemesis->all);
}

static int partition(const struct fl_strike *strike) {
    uint64_t others = strike->peers ? strike->peers : strike->nemesis->all;
    return both_ways(strike, strike->victims, others & ~strike->victims);
}

/* Each keeps just enough neighbours on either side to see a majority. */
static int ring(const struct fl_strike *strike) {
    int order[FL_NODES_MAX];
    int size = 0;
    FL_EACH_NODE (node, strike->victims)
        order[size++] = node;
    int reach = (size / 2 + 1) / 2;
    int changed = 0;
    for (int i = 0; i < size; i++) {
        for (int distance = reach + 1; distance < size - reach; distance++)
            changed +=
                one_way(strike, FL_NODE_BIT(order[i]), FL_NODE_BIT(order[(i + distance) % size]));
    }
    return changed;
}

static int bridge(const struct fl_strike *strike) {
    uint64_t others = strike->nemesis->all & ~strike->victims;
    uint64_t side = strike->peers & others;
    FL_EACH_NODE (node, strike->peers ? 0 : others) {
        if (__builtin_popcountll(side) < __builtin_popcountll(others) / 2)
            side |= FL_NODE_BIT(node);
    }
    return both_ways(strike, side, others & ~side);
}

static int reset(const struct fl_strike *strike) {
    struct fl_sim *sim = strike->nemesis->sim;
    int connections = 0;
    FL_EACH_NODE (node, strike->victims) {
        if (!strike->peers)
            connections += fl_sim_reset_connections(sim, node, -1);
        FL_EACH_NODE (peer, strike->peers & ~FL_NODE_BIT(node))
            connections += fl_sim_reset_connections(sim, node, peer);
    }
    return connections;
}

static const struct effect {
    int (*apply)(const struct fl_strike *strike);
    const char *verb;
    const char *in_vain; /* Why it changed nothing. NULL for the usual reason. */
} effects[FL_STEP_KINDS_END] = {
    [FL_STEP_ISOLATE] = {affect_links, "isolated", NULL},
    [FL_STEP_PARTITION] = {partition, "split off", NULL},
    [FL_STEP_BLOCK] = {affect_links, "blocked traffic from", NULL},
    [FL_STEP_RING] = {ring, "made a ring of", "it cuts no further link; a ring needs 4 nodes"},
    [FL_STEP_BRIDGE] = {bridge, "split the network but for a bridge through", NULL},
    [FL_STEP_DELAY] = {affect_links, "delayed the traffic of", NULL},
    [FL_STEP_THROTTLE] = {affect_links, "throttled the traffic of", NULL},
    [FL_STEP_RESET] = {reset, "reset the connections of", "there is no connection"},
    [FL_STEP_UDP_LOSS] = {affect_links, "began to lose the datagrams of", NULL},
    [FL_STEP_UDP_DUPLICATE] = {affect_links, "began to duplicate the datagrams of", NULL},
    [FL_STEP_UDP_REORDER] = {affect_links, "began to reorder the datagrams of", NULL},
    [FL_STEP_HEAL] = {affect_links, "healed the network of", "there is nothing to heal"},
};

bool fl_kind_is_of_network(enum fl_kind kind) {
    return effects[kind].apply != NULL;
}

void fl_strike_network(struct fl_strike *strike) {
    const struct effect *effect = &effects[strike->step->kind];
    if (effect->apply(strike) > 0)
        fl_strike_applied(strike, effect->verb);
    else
        fl_strike_dropped(strike, FL_STEP_SKIPPED, "%s",
                          effect->in_vain ? effect->in_vain : "it changes no link");
}

void fl_restore_network(struct fl_nemesis *nemesis) {
    const struct fl_step heal = {.kind = FL_STEP_HEAL};
    affect_links(&(struct fl_strike){.nemesis = nemesis, .step = &heal, .victims = nemesis->all});
    FL_EACH_NODE (node, nemesis->all)
        fl_node_faults_note(&nemesis->nodes[node], &heal);
}
