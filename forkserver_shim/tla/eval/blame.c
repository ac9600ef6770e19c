/* blame.c: finds the part of a formula that makes it false. */
#include "tla/eval/eval.h"

struct trail {
    struct tla_code *code;
    struct tla_cell *cells;
    struct tla_witnesses witnesses;
};

static bool enter_forall(struct tla *tla, struct trail *trail) {
    struct tla_code *body = trail->code->kids[1];
    tla_value set = tla_eval_as(tla, trail->code->kids[0], trail->cells, TLA_SET);
    for (size_t i = 0; i < tla_count(set) && trail->witnesses.count < TLA_WITNESSES_MAX; i++) {
        if (!tla_test_with(tla, body, trail->cells, tla_items(set)[i])) {
            trail->witnesses.values[trail->witnesses.count++] = tla_items(set)[i];
            trail->cells = tla_bind(tla, trail->cells, tla_items(set)[i]);
            trail->code = body;
            return true;
        }
    }
    return false;
}

static bool descend(struct tla *tla, struct trail *trail) {
    struct tla_code *code = trail->code;
    switch (code->form) {
    case TLA_AND:
        for (size_t i = 0; i < code->count; i++) {
            trail->code = code->kids[i];
            if (!tla_test(tla, trail->code, trail->cells))
                break;
        }
        return true;
    case TLA_OR_STAYS:
        trail->code = code->kids[0];
        return true;
    case TLA_FORALL:
        return enter_forall(tla, trail);
    default:
        return tla_unfold(tla, &trail->code, &trail->cells);
    }
}

void tla_blame(struct tla *tla, struct tla_code *code, struct tla_cell *cells,
               const struct tla_witnesses *outer, struct fl_buffer *text) {
    struct trail trail = {.code = code, .cells = cells};
    if (outer)
        trail.witnesses = *outer;
    while (descend(tla, &trail))
        continue;
    tla_place_quote(text, &trail.code->place);
    for (size_t i = 0; i < trail.witnesses.count; i++)
        fl_buffer_printf(text, "%s%s", i ? ", " : ", where \\A has bound ",
                         tla_show(tla, trail.witnesses.values[i]));
}
