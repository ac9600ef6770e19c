/* clocks.c: sorts a log by its vector clocks. TLC leaves the order of concurrent entries to a hash
 * table, so any causal order is as right as another. */
#include "tla/community/community.h"

enum { LOG, CLOCK_OF, NODE_OF, DOMAIN_OF };

/* If one entry happened before another, its clock has the smaller sum. */
static tla_value clock_sum(const struct tla_call *call, tla_value entry) {
    struct tla *tla = call->tla;
    tla_value clock = tla_expect(tla, tla_call_back(call, CLOCK_OF, entry, 0), TLA_FUNCTION);
    tla_value nodes = tla_expect(tla, tla_call_back(call, DOMAIN_OF, clock, 0), TLA_SET);
    __int128 sum = 0;
    for (size_t i = 0; i < tla_count(nodes); i++) {
        ptrdiff_t index = tla_find_key(clock, tla_items(nodes)[i]);
        if (index < 0)
            tla_fail(tla, "%s is not in the domain of %s", tla_show(tla, tla_items(nodes)[i]),
                     tla_show(tla, clock));
        sum += tla_expect_number(tla, tla_items(clock)[index]);
    }
    return tla_checked_integer(tla, sum);
}

static tla_value causal_order(const struct tla_call *call) {
    struct tla *tla = call->tla;
    tla_value log = tla_argument_as(call, LOG, TLA_TUPLE);
    struct tla_object *keys = tla_new(tla, TLA_SET, tla_count(log));
    for (size_t i = 0; i < keys->count; i++) {
        struct tla_object *key = tla_new(tla, TLA_TUPLE, 2);
        key->items[0] = clock_sum(call, tla_items(log)[i]);
        key->items[1] = tla_integer((int64_t)i);
        keys->items[i] = tla_seal(tla, key);
    }
    tla_value sorted = tla_seal_unsorted(tla, keys);
    struct tla_object *result = tla_new(tla, TLA_TUPLE, tla_count(log));
    for (size_t i = 0; i < result->count; i++)
        result->items[i] = tla_items(log)[tla_number(tla_items(tla_items(sorted)[i])[1])];
    return tla_seal(tla, result);
}

const struct tla_override tla_clock_overrides[] = {
    {"VectorClocks", "CausalOrder", "0111", causal_order},
    {0},
};
