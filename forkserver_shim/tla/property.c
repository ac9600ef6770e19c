/* property.c: takes a PROPERTY apart into conjuncts of the forms P, []P and [][A]_v. Names are
 * unfolded on the way, and sets and conditions that are constant are evaluated. */
#include "tla/loaded.h"

#include <string.h>

/* A conjunct of the property, and the way to it. */
struct part {
    struct fl_tla_model *model;
    const char *property;
    struct tla_code *code;
    struct tla_cell *cells;
    const struct tla_route *route;
    unsigned depth;
    /* The outermost [] that it stands under, or NULL. That distributes over conjunctions. */
    const struct tla_code *box;
};

static void split(struct part part);

/* One move further, as tla_route has them. */
static struct part move(struct part part, struct tla_code *code, tla_value bound) {
    struct tla *tla = &part.model->tla;
    if (++part.depth > FL_TLA_NESTING_MAX)
        tla_fail_at(tla, &part.code->place, "the property nests more than %d deep",
                    FL_TLA_NESTING_MAX);
    struct tla_route *route = tla_lasting(tla, sizeof *route);
    *route = (struct tla_route){part.route, code, bound};
    part.route = route;
    if (code)
        part.code = code;
    else
        tla_unfold(tla, &part.code, &part.cells);
    if (bound)
        part.cells = tla_bind(tla, part.cells, bound);
    return part;
}

/* A "\A" comes to the same conjunct for each element. It is listed once. */
static void leave_out(const struct part *part) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "PROPERTY %s at ", part->property);
    tla_place_quote(&text, &(part->box ? part->box : part->code)->place);
    bool listed = false;
    FL_EACH (known, &part->model->unchecked)
        listed |= strcmp(*known, text.data) == 0;
    if (!listed)
        FL_PUSH(&part->model->unchecked, fl_buffer_take(&text));
    fl_buffer_free(&text);
    tla_spend(&part->model->tla, part->model->unchecked.count);
}

struct choice {
    const struct part *part;
    tla_value set;        /* Of a "\A". */
    struct tla_code *arm; /* Of an IF, a CASE or a "=>". NULL if nothing is left to hold. */
};

static void evaluate_choice(void *context) {
    struct choice *choice = context;
    struct tla *tla = &choice->part->model->tla;
    struct tla_code *code = choice->part->code;
    struct tla_cell *cells = choice->part->cells;
    if (code->form == TLA_FORALL)
        choice->set =
            tla_keep(tla, &tla->constants, tla_eval_as(tla, code->kids[0], cells, TLA_SET));
    else if (code->form == TLA_IMPLIES)
        choice->arm = tla_test(tla, code->kids[0], cells) ? code->kids[1] : NULL;
    else
        choice->arm = tla_choose_arm(tla, code, cells);
}

/* There is no state here, so a set or a condition that is not constant has no value. */
static void split_choice(struct part part) {
    struct tla *tla = &part.model->tla;
    struct choice choice = {.part = &part};
    int64_t steps = tla->steps, budget = (int64_t)FL_MIN(tla->limits.steps, (uint64_t)steps);
    tla->steps = budget;
    tla->uses = 0;
    bool constant = !tla_guard(tla, evaluate_choice, &choice) && !tla->uses;
    tla->steps += steps - budget;
    if (!constant) {
        leave_out(&part);
        return;
    }
    for (size_t i = 0; choice.set && i < tla_count(choice.set); i++)
        split(move(part, part.code->kids[1], tla_items(choice.set)[i]));
    if (choice.arm)
        split(move(part, choice.arm, 0));
}

/* True for [A]_v, also behind names. */
static bool is_step(struct tla *tla, struct tla_code *code, struct tla_cell *cells) {
    for (unsigned i = 0; i < FL_TLA_NESTING_MAX && tla_unfold(tla, &code, &cells); i++)
        continue;
    return code->form == TLA_OR_STAYS;
}

/* The stack of words has, from `base` up, the definitions that have been looked into. */
static bool has_prime(struct tla *tla, const struct tla_code *code, size_t base) {
    tla_spend(tla, 1);
    if (code->form == TLA_PRIME || code->form == TLA_UNCHANGED || code->form == TLA_OR_STAYS ||
        code->form == TLA_CHANGES)
        return true;
    for (size_t i = 0; i < code->count && code->form != TLA_ENABLED; i++) {
        if (has_prime(tla, code->kids[i], base))
            return true;
    }
    if (code->form != TLA_CALL)
        return false;
    for (size_t i = base; i < tla->stack.count; i++) {
        if (tla->stack.items[i] == (tla_value)code->definition)
            return false;
    }
    tla_push(tla, (tla_value)code->definition);
    return has_prime(tla, code->definition->body, base);
}

/* An action that lacks its [][...]_v may be true in an initial state without reading a prime. */
static void check_initially(struct part part) {
    struct tla *tla = &part.model->tla;
    while (part.code->form == TLA_LOCAL && tla_cell_at(part.cells, part.code->index)->code)
        part = move(part, NULL, 0);
    size_t base = tla->stack.count;
    bool action = has_prime(tla, part.code, base);
    tla->stack.count = base;
    if (action)
        leave_out(&part);
    else
        tla_add_check(part.model, "property", TLA_INITIALLY, part.route);
}

static void split(struct part part) {
    struct tla *tla = &part.model->tla;
    if (!tla_is_temporal(tla, part.code, part.cells)) {
        if (!part.box)
            check_initially(part);
        else
            tla_add_check(part.model, "property",
                          is_step(tla, part.code, part.cells) ? TLA_IN_EACH_STEP
                                                              : TLA_IN_EACH_STATE,
                          part.route);
        return;
    }
    switch (part.code->form) {
    case TLA_CALL:
    case TLA_CALL_LOCAL:
    case TLA_LOCAL:
    case TLA_LET:
        split(move(part, NULL, 0));
        break;
    case TLA_AND:
        for (size_t i = 0; i < part.code->count; i++)
            split(move(part, part.code->kids[i], 0));
        break;
    case TLA_ALWAYS:
        if (!part.box)
            part.box = part.code;
        split(move(part, part.code->kids[0], 0));
        break;
    case TLA_FORALL:
    case TLA_IMPLIES:
    case TLA_IF:
    case TLA_CASE:
        split_choice(part);
        break;
    default:
        leave_out(&part);
    }
}

void tla_split_property(struct fl_tla_model *model, struct tla_code *call) {
    struct part whole = {model, tla_text(call->definition->name), .code = call};
    split(move(whole, call, 0));
}
