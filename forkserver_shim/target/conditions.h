/* conditions.h: {if: NAME == VALUE, then: A, else: B} in a tree. Private to target/. */
#ifndef FL_TARGET_CONDITIONS_H
#define FL_TARGET_CONDITIONS_H

#include "target/placeholders.h"

/* Returns a copy of `value` in which each condition is replaced by its branch, or NULL on error.
 * With no such branch, the entry or item is left out; in a list, a branch that is a list gives its
 * items. Conditions on unknown names are errors, except under `later`, a part of `value` or NULL:
 * there they stay, for a scope that knows more. */
const struct fl_yaml *fl_conditions_decide(const struct fl_yaml *value,
                                           const struct fl_scope *scope,
                                           const struct fl_yaml *later, struct fl_error *err);

#endif
