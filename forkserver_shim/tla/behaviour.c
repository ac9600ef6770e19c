/* behaviour.c: finds the initial predicate and the next-state action in a specification. Each is a
 * copy of the formula without the other conjuncts, so that parameters and LETs keep their meaning.
 */
#include "tla/loaded.h"

struct parts {
    struct tla_code *init, *next; /* NULL where there is none. */
};

/* The definitions that are being looked into, so that a recursion ends. */
struct inside {
    const struct tla_definition *definition;
    const struct inside *outer;
};

static bool is_temporal(struct tla *tla, struct tla_code *code, struct tla_cell *cells,
                        const struct inside *inside);

static bool call_is_temporal(struct tla *tla, struct tla_code *call, struct tla_cell *cells,
                             const struct inside *inside) {
    const struct tla_definition *definition = call->definition;
    const struct inside *known = inside;
    while (known && known->definition != definition)
        known = known->outer;
    if (!known)
        return tla_unfold(tla, &call, &cells) &&
               is_temporal(tla, call, cells, &(struct inside){definition, inside});
    /* Its body has been seen, but not with these arguments. */
    for (size_t i = 0; i < definition->arity; i++) {
        struct tla_cell *inner = cells;
        for (unsigned j = tla_parameter_arity(definition, i); j > 0; j--)
            inner = tla_bind(tla, inner, TLA_TRUE);
        if (is_temporal(tla, call->kids[call->count - definition->arity + i], inner, inside))
            return true;
    }
    return false;
}

static bool is_temporal(struct tla *tla, struct tla_code *code, struct tla_cell *cells,
                        const struct inside *inside) {
    tla_spend(tla, 1);
    switch (code->form) {
    case TLA_ALWAYS:
    case TLA_TEMPORAL:
        return true;
    case TLA_CALL:
        return call_is_temporal(tla, code, cells, inside);
    case TLA_FORALL:
    case TLA_EXISTS:
        return is_temporal(tla, code->kids[1], tla_bind(tla, cells, TLA_TRUE), inside);
    case TLA_AND:
    case TLA_OR:
    case TLA_NOT:
    case TLA_IMPLIES:
    case TLA_EQUIVALENT:
    case TLA_IF:
    case TLA_CASE:
        for (size_t i = 0; i < code->count; i++) {
            if (is_temporal(tla, code->kids[i], cells, inside))
                return true;
        }
        return false;
    default:
        return tla_unfold(tla, &code, &cells) && is_temporal(tla, code, cells, inside);
    }
}

bool tla_is_temporal(struct tla *tla, struct tla_code *code, struct tla_cell *cells) {
    struct tla_mark mark = tla_mark(tla);
    bool temporal = is_temporal(tla, code, cells, NULL);
    tla_release(tla, mark, 0);
    return temporal;
}

/* A copy of a call or a LET with another body. */
static struct tla_code *around(struct tla *tla, const struct tla_code *code,
                               struct tla_code *body) {
    if (!body)
        return NULL;
    if (code->form == TLA_CALL)
        return tla_code_redirect(tla, code, body);
    struct tla_code *copy = tla_code_copy(tla, code);
    copy->kids[copy->count - 1] = body;
    return copy;
}

static struct parts split(struct fl_tla_model *model, struct tla_code *code, struct tla_cell *cells,
                          unsigned depth);

static struct parts split_conjuncts(struct fl_tla_model *model, struct tla_code *code,
                                    struct tla_cell *cells, unsigned depth) {
    struct parts whole = {.init = tla_code_copy(&model->tla, code)};
    whole.init->count = 0;
    for (size_t i = 0; i < code->count; i++) {
        struct parts part = split(model, code->kids[i], cells, depth + 1);
        if (part.next && whole.next)
            tla_fail_at(&model->tla, &code->kids[i]->place,
                        "a specification can have only one conjunct like [][Next]_vars");
        if (part.next)
            whole.next = part.next;
        if (part.init)
            whole.init->kids[whole.init->count++] = part.init;
    }
    if (whole.init->count <= 1)
        whole.init = whole.init->count ? whole.init->kids[0] : NULL;
    return whole;
}

/* The A of [A]_v, also behind names; or NULL. */
static struct tla_code *action_in(struct tla *tla, struct tla_code *code, unsigned depth) {
    if (code->form == TLA_CALL && depth < FL_TLA_NESTING_MAX)
        return around(tla, code, action_in(tla, code->definition->body, depth + 1));
    return code->form == TLA_OR_STAYS ? code->kids[0] : NULL;
}

static struct parts split(struct fl_tla_model *model, struct tla_code *code, struct tla_cell *cells,
                          unsigned depth) {
    struct tla *tla = &model->tla;
    tla->at = &code->place;
    if (depth > FL_TLA_NESTING_MAX)
        tla_fail(tla, "the specification nests more than %d deep", FL_TLA_NESTING_MAX);
    if (!tla_is_temporal(tla, code, cells))
        return (struct parts){.init = code};
    if (code->form == TLA_AND)
        return split_conjuncts(model, code, cells, depth);
    struct tla_code *body = code;
    if (tla_unfold(tla, &body, &cells)) {
        struct parts inner = split(model, body, cells, depth + 1);
        if ((inner.init || inner.next) && code->form != TLA_CALL && code->form != TLA_LET)
            tla_fail_at(tla, &code->place,
                        "in a specification, a local name can stand for no temporal formula but "
                        "fairness; define this one in the module");
        return (struct parts){around(tla, code, inner.init), around(tla, code, inner.next)};
    }
    if (code->form != TLA_ALWAYS)
        return (struct parts){0};
    struct tla_code *action = action_in(tla, code->kids[0], depth);
    if (!action && !tla_is_temporal(tla, code->kids[0], cells))
        tla_fail_at(tla, &code->place,
                    "a conjunct like []P is not supported in a specification; make P a CONSTRAINT "
                    "or an INVARIANT");
    return (struct parts){.next = action};
}

void tla_split_specification(struct fl_tla_model *model, struct tla_code *specification) {
    struct parts parts = split(model, specification, NULL, 0);
    if (!parts.init || !parts.next)
        tla_fail_at(&model->tla, &specification->definition->body->place,
                    "%s is not of the form Init /\\ [][Next]_vars; name INIT and NEXT in the "
                    "configuration instead",
                    tla_text(specification->definition->name));
    model->init = parts.init;
    model->next = parts.next;
}
