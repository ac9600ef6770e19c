/* check.h: the invariants of a model, and the conjuncts of its properties that one state or one
 * step can make false. */
#ifndef FL_TLA_CHECK_H
#define FL_TLA_CHECK_H

#include "tla/eval/eval.h"

/* The way from a definition of the root module down to one of its conjuncts, last move first.
 * Cells serve one state only, so the way is gone again for each. */
struct tla_route {
    const struct tla_route *outer; /* NULL if `code` is the call of that definition. */
    struct tla_code *code;         /* Where the move leads. NULL to go where tla_unfold does. */
    tla_value bound;               /* What a "\A" binds on this move, or 0. */
};

enum tla_when {
    TLA_INITIALLY,     /* P */
    TLA_IN_EACH_STATE, /* []P, or an invariant. */
    TLA_IN_EACH_STEP,  /* [][A]_v */
};

struct tla_check {
    enum tla_when when;
    const char *kind; /* "invariant" or "property" */
    const struct tla_definition *definition;
    const struct tla_route *route;
};

/* check.c */

/* Checks one conjunct of the formula that `route` starts at. The route must be lasting. */
void tla_add_check(struct fl_tla_model *model, const char *kind, enum tla_when when,
                   const struct tla_route *route);
/* The first check that is false on coming to `state`, or NULL. `from` is NULL for an initial state.
 * With `unchecked` false, the state itself is known to be good. `tla->level` is that of `state`. */
const struct tla_check *tla_first_broken(struct fl_tla_model *model, const tla_value *from,
                                         const tla_value *state, bool unchecked);
/* Appends "the invariant X is false at " and the conjunct, for a check that was false on these
 * states. */
void tla_check_blame(struct tla *tla, const struct tla_check *check, const tla_value *from,
                     const tla_value *state, struct fl_buffer *text);

/* property.c: adds a check for each conjunct of a PROPERTY that has one of the three forms, and
 * lists the others as unchecked. */
void tla_split_property(struct fl_tla_model *model, struct tla_code *call);

#endif
