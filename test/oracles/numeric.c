/* A node with numeric assertions, in C89 that is also C++. `numeric FORM LEFT RIGHT` checks one
 * pair, and `numeric count N` counts up to N under a limit of a million. It then exits with 0 if
 * each operand was evaluated once and errno was kept. */
#include "sdk/faultline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void compare(const char *form, double left, double right) {
#define FORM(macro, name)        \
    if (strcmp(form, name) == 0) \
    macro(left, right, name)
    FORM(FAULTLINE_ALWAYS_LT, "always-lt");
    FORM(FAULTLINE_ALWAYS_LE, "always-le");
    FORM(FAULTLINE_ALWAYS_GT, "always-gt");
    FORM(FAULTLINE_ALWAYS_GE, "always-ge");
    FORM(FAULTLINE_SOMETIMES_LT, "sometimes-lt");
    FORM(FAULTLINE_SOMETIMES_LE, "sometimes-le");
    FORM(FAULTLINE_SOMETIMES_GT, "sometimes-gt");
    FORM(FAULTLINE_SOMETIMES_GE, "sometimes-ge");
}

int main(int count, char **words) {
    unsigned long done = 0, end = count == 3 ? strtoul(words[2], NULL, 10) : 0;
    int sign = -1;
    errno = 0;
    if (count == 4)
        compare(words[1], strtod(words[2], NULL), strtod(words[3], NULL));
    while (done < end)
        FAULTLINE_ALWAYS_LE(++done, 1000000, "the count fits");
    FAULTLINE_ALWAYS_GT(~0UL, sign++, "signs count");
    FAULTLINE_ALWAYS_LT(~0UL - 1, ~0UL, "no bit is lost");
    return errno != 0 || done != end || sign != 0;
}
