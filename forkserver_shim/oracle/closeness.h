/* closeness.h: how close an assertion has come to failing ("always") or to holding ("sometimes").
 */
#pragma once

#include <jansson.h>

/* A level is a bound on the distance. From the farthest, they are the powers of two from 2^40 to
 * 16, the integers from 8 to 1, the powers of two from 1/2 to 1/256, and 0. */
enum { FL_CLOSENESS_LEVELS = 54 };

/* How many levels, from the farthest on, the value of an `antithesis_guidance` key attains. It is 0
 * for a declaration, for NaN, and for whatever is not numeric or boolean guidance. */
int fl_closeness(const json_t *guidance);
