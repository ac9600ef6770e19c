/* folds.c: folds take sets and domains in ascending order, and differ in which parameter of their
 * operator is the accumulator. */
#include "tla/community/community.h"

static tla_value fold_set(const struct tla_call *call) {
    tla_value result = tla_argument(call, 1), set = tla_argument_as(call, 2, TLA_SET);
    for (size_t i = 0; i < tla_count(set); i++)
        result = tla_call_back(call, 0, tla_items(set)[i], result);
    return result;
}

static tla_value fold_function(const struct tla_call *call) {
    tla_value result = tla_argument(call, 1), function = tla_argument_as(call, 2, TLA_FUNCTION);
    for (size_t i = 0; i < tla_count(function); i++)
        result = tla_call_back(call, 0, tla_items(function)[i], result);
    return result;
}

static tla_value fold_function_on_set(const struct tla_call *call) {
    tla_value result = tla_argument(call, 1), keys = tla_argument_as(call, 3, TLA_SET);
    for (size_t i = 0; i < tla_count(keys); i++)
        result = tla_call_back(call, 0, tla_apply_argument(call, 2, tla_items(keys)[i]), result);
    return result;
}

static tla_value fold_bag(const struct tla_call *call) {
    struct tla *tla = call->tla;
    tla_value result = tla_argument(call, 1), bag = tla_argument_as(call, 2, TLA_FUNCTION);
    for (size_t i = 0; i < tla_count(bag); i++) {
        if (tla_kind(tla_items(bag)[i]) != TLA_INTEGER || tla_number(tla_items(bag)[i]) < 1)
            tla_fail(tla, "expected a bag, but the value is %s", tla_show(tla, bag));
    }
    for (size_t i = 0; i < tla_count(bag); i++) {
        for (int64_t copies = tla_number(tla_items(bag)[i]); copies > 0; copies--)
            result = tla_call_back(call, 0, result, tla_key(bag, i));
    }
    return result;
}

static tla_value from_left(const struct tla_call *call, bool indexes) {
    tla_value result = tla_argument(call, 1), sequence = tla_argument_as(call, 2, TLA_TUPLE);
    for (size_t i = 0; i < tla_count(sequence); i++)
        result =
            tla_call_back(call, 0, result, indexes ? tla_key(sequence, i) : tla_items(sequence)[i]);
    return result;
}

static tla_value from_right(const struct tla_call *call, bool indexes) {
    tla_value sequence = tla_argument_as(call, 1, TLA_TUPLE), result = tla_argument(call, 2);
    for (size_t i = tla_count(sequence); i-- > 0;)
        result =
            tla_call_back(call, 0, indexes ? tla_key(sequence, i) : tla_items(sequence)[i], result);
    return result;
}

static tla_value fold_left(const struct tla_call *call) {
    return from_left(call, false);
}

static tla_value fold_left_domain(const struct tla_call *call) {
    return from_left(call, true);
}

static tla_value fold_right(const struct tla_call *call) {
    return from_right(call, false);
}

static tla_value fold_right_domain(const struct tla_call *call) {
    return from_right(call, true);
}

const struct tla_override tla_fold_overrides[] = {
    {"BagsExt", "FoldBag", "200", fold_bag},
    {"FiniteSetsExt", "FoldSet", "200", fold_set},
    {"Functions", "FoldFunction", "200", fold_function},
    {"Functions", "FoldFunctionOnSet", "2000", fold_function_on_set},
    {"SequencesExt", "FoldSeq", "200", fold_function},
    {"SequencesExt", "FoldLeft", "200", fold_left},
    {"SequencesExt", "FoldLeftDomain", "200", fold_left_domain},
    {"SequencesExt", "FoldRight", "200", fold_right},
    {"SequencesExt", "FoldRightDomain", "200", fold_right_domain},
    {0},
};
