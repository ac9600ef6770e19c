/* A prefix that has come back some times is likely to come back about as often again. So a
 * checkpoint is taken once it would have saved the recent runs as much as it costs, or at once if
 * the caller has a forecast by which it will.
 *
 * Eviction is Greedy-Dual-Size-Frequency: a node is worth the virtual time that it has saved for
 * each of its bytes, on top of a floor that rises with each eviction. Only leaves go, as a node
 * shares its memory with its ancestors. */
#include "run/tree.h"

#include <assert.h>

static size_t recent_count(const struct fl_tree *tree) {
    return FL_MIN(tree->runs, (uint64_t)FL_TREE_RECENT_RUNS);
}

int fl_tree_find(const struct fl_tree *tree, const struct fl_prefixes *prefixes) {
    int found = prefixes->boot == 0 ? FL_TREE_ROOT : FL_TREE_NONE;
    for (int i = FL_TREE_ROOT + 1; i < FL_TREE_NODES_MAX; i++) {
        const struct fl_tree_node *node = &tree->nodes[i];
        if (!node->exists || node->boot != prefixes->boot ||
            (found != FL_TREE_NONE && node->prefix.time_us <= tree->nodes[found].prefix.time_us))
            continue;
        if (node->prefix.time_us == 0 || fl_prefixes_have(prefixes, node->prefix))
            found = i;
    }
    return found;
}

static int64_t saving_us(const struct fl_tree *tree, const int64_t *shared_us, int64_t from_us,
                         int64_t time_us) {
    int64_t sum = 0;
    for (size_t i = 0; i < recent_count(tree); i++) {
        if (shared_us[i] >= time_us)
            sum += FL_MAX(time_us - FL_MAX(from_us, tree->recent[i].served_us), 0);
    }
    return sum;
}

/* The size that is expected shrinks at each refusal, as another may be smaller than the last. */
static bool child_may_fit(struct fl_tree *tree, int parent) {
    uint64_t bytes = tree->expected_bytes;
    for (; parent != FL_TREE_ROOT; parent = tree->nodes[parent].parent)
        bytes += tree->nodes[parent].bytes;
    if (bytes < tree->budget)
        return true;
    tree->expected_bytes -= tree->expected_bytes / 256;
    return false;
}

int64_t fl_tree_propose(struct fl_tree *tree, const struct fl_prefixes *prefixes, int from) {
    int64_t shared_us[FL_TREE_RECENT_RUNS] = {0};
    for (size_t i = 0; i < recent_count(tree); i++) {
        const struct fl_recent_run *run = &tree->recent[i];
        /* AFL's repeats, which the result cache answers, say nothing of the mutants to come. */
        if (fl_prefixes_equal(prefixes, &run->prefixes))
            return 0;
        int64_t time_us = fl_prefixes_shared_us(prefixes, &run->prefixes);
        shared_us[i] = FL_MIN(time_us, run->reached_us);
    }
    struct fl_forecast forecast = prefixes->forecast;
    int64_t from_us = tree->nodes[from].prefix.time_us;
    int64_t best_us = FL_MIN(forecast.shared_us, prefixes->end_us);
    int64_t best_saving_us = forecast.runs > 0 ? (best_us - from_us) * (forecast.runs - 1) : 0;
    for (size_t i = 0; forecast.runs == 0 && i < recent_count(tree); i++) {
        int64_t saving =
            shared_us[i] > from_us ? saving_us(tree, shared_us, from_us, shared_us[i]) : 0;
        if (saving > best_saving_us) {
            best_saving_us = saving;
            best_us = shared_us[i];
        }
    }
    if (best_saving_us < tree->price_us || tree->nodes[from].depth == FL_TREE_DEPTH_MAX ||
        !child_may_fit(tree, from))
        return 0;
    for (size_t i = 0; i < recent_count(tree); i++) {
        if (shared_us[i] >= best_us)
            tree->recent[i].served_us = FL_MAX(tree->recent[i].served_us, best_us);
    }
    return best_us;
}

void fl_tree_note_run(struct fl_tree *tree, const struct fl_prefixes *prefixes, int from,
                      int64_t reached_us) {
    struct fl_recent_run *run = &tree->recent[tree->runs++ % FL_TREE_RECENT_RUNS];
    run->reached_us = reached_us;
    run->served_us = tree->nodes[from].prefix.time_us;
    fl_prefixes_copy(prefixes, &run->prefixes);
    for (; from != FL_TREE_ROOT; from = tree->nodes[from].parent) {
        struct fl_tree_node *node = &tree->nodes[from];
        node->uses++;
        node->last_run = tree->runs;
        node->floor = tree->floor;
    }
}

/* A boot takes about as long as half a workload, which is also the price. */
static double worth(const struct fl_tree *tree, const struct fl_tree_node *node) {
    int64_t saves_us = node->prefix.time_us == 0
                           ? tree->price_us
                           : node->prefix.time_us - tree->nodes[node->parent].prefix.time_us;
    return node->floor + (double)(node->uses + 1) * (double)saves_us / (double)(node->bytes + 1);
}

static bool is_idle(const struct fl_tree *tree, const struct fl_tree_node *node) {
    return tree->runs - node->last_run > FL_TREE_IDLE_RUNS_MAX;
}

int fl_tree_victim(const struct fl_tree *tree, int spared, uint64_t bytes) {
    int least = FL_TREE_NONE;
    bool has_slot = false;
    for (int i = FL_TREE_ROOT + 1; i < FL_TREE_NODES_MAX; i++) {
        const struct fl_tree_node *node = &tree->nodes[i];
        has_slot |= !node->exists;
        if (!node->exists || node->children > 0 || i == spared)
            continue;
        if (is_idle(tree, node))
            return i;
        if (least == FL_TREE_NONE || worth(tree, node) < worth(tree, &tree->nodes[least]))
            least = i;
    }
    bool fits = (spared == FL_TREE_NONE || has_slot) && tree->bytes + bytes <= tree->budget;
    return fits ? FL_TREE_NONE : least;
}

int fl_tree_add(struct fl_tree *tree, int parent, const struct fl_prefixes *prefixes,
                int64_t time_us, uint64_t bytes) {
    int slot = FL_TREE_ROOT + 1;
    while (slot < FL_TREE_NODES_MAX - 1 && tree->nodes[slot].exists)
        slot++;
    assert(!tree->nodes[slot].exists &&
           (time_us == 0 ? parent == FL_TREE_ROOT : time_us > tree->nodes[parent].prefix.time_us));
    tree->nodes[slot] = (struct fl_tree_node){.exists = true,
                                              .boot = prefixes->boot,
                                              .prefix = fl_prefix_at(prefixes, time_us),
                                              .parent = parent,
                                              .depth = tree->nodes[parent].depth + 1,
                                              .last_run = tree->runs,
                                              .floor = tree->floor};
    tree->nodes[parent].children++;
    *(time_us == 0 ? &tree->expected_boot_bytes : &tree->expected_bytes) = bytes;
    fl_tree_resize(tree, slot, bytes);
    return slot;
}

void fl_tree_resize(struct fl_tree *tree, int node, uint64_t bytes) {
    tree->bytes += bytes - tree->nodes[node].bytes;
    tree->nodes[node].bytes = bytes;
}

void fl_tree_remove(struct fl_tree *tree, int leaf) {
    struct fl_tree_node *node = &tree->nodes[leaf];
    assert(node->exists && node->children == 0);
    if (!is_idle(tree, node))
        tree->floor = FL_MAX(tree->floor, worth(tree, node));
    fl_tree_resize(tree, leaf, 0);
    tree->nodes[node->parent].children--;
    node->exists = false;
}
