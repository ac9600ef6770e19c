#include "tla/loaded.h"

/* Where a route has led. */
struct conjunct {
    struct tla_code *code;
    struct tla_cell *cells;
    struct tla_witnesses witnesses;
};

static void travel(struct tla *tla, const struct tla_route *route, struct conjunct *conjunct) {
    if (route->outer)
        travel(tla, route->outer, conjunct);
    if (route->code)
        conjunct->code = route->code;
    else
        tla_unfold(tla, &conjunct->code, &conjunct->cells);
    if (!route->bound)
        return;
    conjunct->cells = tla_bind(tla, conjunct->cells, route->bound);
    if (conjunct->witnesses.count < TLA_WITNESSES_MAX)
        conjunct->witnesses.values[conjunct->witnesses.count++] = route->bound;
}

void tla_add_check(struct fl_tla_model *model, const char *kind, enum tla_when when,
                   const struct tla_route *route) {
    const struct tla_route *start = route;
    while (start->outer)
        start = start->outer;
    FL_PUSH(&model->checks, (struct tla_check){when, kind, start->code->definition, route});
}

/* Returns whether the check holds. With `blame`, it must not, and the cause is appended there. */
static bool evaluate(struct tla *tla, const struct tla_check *check, const tla_value *from,
                     const tla_value *state, struct fl_buffer *blame) {
    struct tla_mark mark = tla_mark(tla);
    struct tla_view view = tla->view;
    bool step = check->when == TLA_IN_EACH_STEP, holds = false;
    tla->view = (struct tla_view){
        .now = step ? from : state, .next = step ? state : NULL, .use = TLA_USES_STATE};
    tla->level -= step;
    struct conjunct conjunct = {0};
    travel(tla, check->route, &conjunct);
    if (blame)
        tla_blame(tla, conjunct.code, conjunct.cells, &conjunct.witnesses, blame);
    else
        holds = tla_test(tla, conjunct.code, conjunct.cells);
    tla->level += step;
    tla->view = view;
    tla_release(tla, mark, 0);
    return holds;
}

static const struct tla_check *first_false(struct fl_tla_model *model, enum tla_when when,
                                           const tla_value *from, const tla_value *state) {
    FL_EACH (check, &model->checks) {
        if (check->when == when && !evaluate(&model->tla, check, from, state, NULL))
            return check;
    }
    return NULL;
}

const struct tla_check *tla_first_broken(struct fl_tla_model *model, const tla_value *from,
                                         const tla_value *state, bool unchecked) {
    const struct tla_check *broken =
        unchecked ? first_false(model, TLA_IN_EACH_STATE, from, state) : NULL;
    return broken ? broken
                  : first_false(model, from ? TLA_IN_EACH_STEP : TLA_INITIALLY, from, state);
}

void tla_check_blame(struct tla *tla, const struct tla_check *check, const tla_value *from,
                     const tla_value *state, struct fl_buffer *text) {
    static const char *const where[] = {[TLA_INITIALLY] = "in an initial state, ",
                                        [TLA_IN_EACH_STATE] = "",
                                        [TLA_IN_EACH_STEP] = "on the last step, "};
    fl_buffer_printf(text, "the %s %s is false %sat ", check->kind,
                     tla_text(check->definition->name), where[check->when]);
    evaluate(tla, check, from, state, text);
}
