#include "tla/eval/call.h"

#include <string.h>

static struct tla_cell *cell_of(const struct tla_call *call, size_t index) {
    return tla_cell_at(call->cells, call->body->index - 1 - index);
}

tla_value tla_argument(const struct tla_call *call, size_t index) {
    struct tla *tla = call->tla;
    struct tla_cell *cell = cell_of(call, index);
    tla_value value =
        tla_recall(tla, cell) ? cell->value : tla_remember(tla, cell, cell->code, cell->cells);
    tla->at = &cell->code->place;
    return value;
}

tla_value tla_argument_as(const struct tla_call *call, size_t index, enum tla_kind kind) {
    return tla_expect(call->tla, tla_argument(call, index), kind);
}

int64_t tla_number_argument(const struct tla_call *call, size_t index) {
    return tla_number(tla_argument_as(call, index, TLA_INTEGER));
}

tla_value tla_call_back(const struct tla_call *call, size_t index, tla_value first,
                        tla_value second) {
    struct tla *tla = call->tla;
    const struct tla_cell *cell = cell_of(call, index);
    struct tla_mark mark = tla_mark(tla);
    struct tla_cell *cells = tla_bind(tla, cell->cells, first);
    tla_spend(tla, 1);
    tla_value value = tla_eval(tla, cell->code, second ? tla_bind(tla, cells, second) : cells);
    tla_release(tla, mark, value);
    return value;
}

bool tla_satisfies(const struct tla_call *call, size_t index, tla_value value) {
    const struct tla_cell *cell = cell_of(call, index);
    return tla_test_with(call->tla, cell->code, cell->cells, value);
}

tla_value tla_apply_argument(const struct tla_call *call, size_t index, tla_value key) {
    /* The argument's own cell, so that what it remembers of a function serves every key. */
    struct tla_cell *cell = cell_of(call, index);
    struct tla_code function = {.form = TLA_LOCAL};
    return tla_apply(call->tla, &function, cell, key, &cell->code->place);
}

tla_value tla_field(struct tla *tla, tla_value record, const char *name) {
    ptrdiff_t index =
        tla_find_key(tla_expect(tla, record, TLA_FUNCTION), tla_string(tla, name, strlen(name)));
    if (index < 0)
        tla_fail(tla, "%s has no field '%s'", tla_show(tla, record), name);
    return tla_items(record)[index];
}
