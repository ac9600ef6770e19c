/* loaded.h: the inside of a model, which exploring and following share. */
#ifndef FL_TLA_LOADED_H
#define FL_TLA_LOADED_H

#include "tla/check.h"
#include "tla/compile/compiler.h"

struct tla_formulas {
    struct tla_code **calls;
    size_t count;
};

/* All code here has depth 0. */
struct fl_tla_model {
    struct tla tla;
    struct tla_config config;
    struct tla_compiler compiler;
    struct tla_code *init, *next; /* Both NULL if the configuration has no behaviour. */
    struct tla_code *symmetry, *view;
    struct tla_formulas constraints, action_constraints;
    FL_VEC(struct tla_check) checks;
    bool check_deadlock;
    FL_VEC(char *) unchecked, ignored;
    FL_VEC(tla_value) actions; /* Their names, once asked for. */
};

/* A call of the root module's definition, which must have no parameters. */
struct tla_code *tla_formula(struct fl_tla_model *model, tla_value name,
                             const struct tla_place *place);
/* The index of the first formula that is false, or -1. */
ptrdiff_t tla_first_false(struct tla *tla, const struct tla_formulas *formulas,
                          const tla_value *state, const tla_value *next);
/* Appends a line of the form "/\ x = 1" for each variable. */
void tla_state_format(const struct tla *tla, const tla_value *state, struct fl_buffer *text);

/* behaviour.c */

/* True if the formula has a temporal operator, also behind names. Evaluates nothing. */
bool tla_is_temporal(struct tla *tla, struct tla_code *code, struct tla_cell *cells);
/* Takes Init /\ [][Next]_vars /\ Fairness apart. */
void tla_split_specification(struct fl_tla_model *model, struct tla_code *specification);

#endif
