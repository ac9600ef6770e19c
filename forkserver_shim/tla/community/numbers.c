/* numbers.c: bits, binomials, fractions and points. */
#include "tla/community/community.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static tla_value bit_and(const struct tla_call *call) {
    int64_t left = tla_number_argument(call, 0);
    return tla_checked_integer(call->tla, left & tla_number_argument(call, 1));
}

static tla_value bit_or(const struct tla_call *call) {
    int64_t left = tla_number_argument(call, 0);
    return tla_integer(left | tla_number_argument(call, 1));
}

static tla_value bit_xor(const struct tla_call *call) {
    int64_t left = tla_number_argument(call, 0);
    return tla_checked_integer(call->tla, left ^ tla_number_argument(call, 1));
}

/* Flips the bits below the highest one that is set. */
static tla_value bit_not(const struct tla_call *call) {
    int64_t number = tla_number_argument(call, 0);
    return tla_integer(number > 0 ? ~number & (INT64_MAX >> __builtin_clzll(number)) : 0);
}

/* Java's >>> on the 32 bits that TLC's integers have, and a plain shift beyond them. */
static tla_value shift_right(const struct tla_call *call) {
    int64_t number = tla_number_argument(call, 0), by = tla_number_argument(call, 1);
    if (number >= INT32_MIN && number <= INT32_MAX)
        return tla_integer((int32_t)((uint32_t)number >> (by & 31)));
    if (by < 0)
        tla_fail(call->tla, "cannot shift by %" PRId64, by);
    return tla_integer(number >> FL_MIN(by, (int64_t)63));
}

static int64_t natural_argument(const struct tla_call *call, size_t index) {
    int64_t number = tla_number_argument(call, index);
    if (number < 0)
        tla_fail(call->tla, "expected a natural number, but the value is %" PRId64, number);
    return number;
}

static tla_value binomial(const struct tla_call *call) {
    int64_t n = natural_argument(call, 0), k = natural_argument(call, 1);
    tla_value result = tla_integer(k <= n);
    for (int64_t i = 1; i <= FL_MIN(k, n - k); i++)
        result = tla_checked_integer(call->tla, (__int128)tla_number(result) * (n - i + 1) / i);
    return result;
}

static int64_t number_field(struct tla *tla, tla_value record, const char *name) {
    return tla_expect_number(tla, tla_field(tla, record, name));
}

static tla_value pair(struct tla *tla, const char *const names[2], const int64_t numbers[2]) {
    struct tla_object *fields = tla_new(tla, TLA_SET, 2);
    tla_value keys[2];
    for (size_t i = 0; i < 2; i++)
        fields->items[i] = keys[i] = tla_string(tla, names[i], strlen(names[i]));
    tla_value domain = tla_seal_unsorted(tla, fields);
    struct tla_object *record = tla_new_function(tla, domain);
    for (size_t i = 0; i < 2; i++)
        record->items[tla_find(domain, keys[i])] = tla_checked_integer(tla, numbers[i]);
    return tla_seal(tla, record);
}

static tla_value reduce(const struct tla_call *call) {
    struct tla *tla = call->tla;
    tla_value fraction = tla_argument(call, 0);
    int64_t above = number_field(tla, fraction, "num"), below = number_field(tla, fraction, "den");
    int64_t divisor = llabs(above);
    for (int64_t rest = llabs(below); rest;) {
        int64_t smaller = divisor % rest;
        divisor = rest;
        rest = smaller;
    }
    if (!divisor)
        tla_fail(tla, "division by zero");
    return pair(tla, (const char *[]){"num", "den"}, (int64_t[]){above / divisor, below / divisor});
}

/* The sum is rounded towards zero, where "\div" would round the quotient down. */
static tla_value point_on_line(const struct tla_call *call) {
    static const char *const axes[] = {"x", "y"};
    struct tla *tla = call->tla;
    tla_value from = tla_argument(call, 0), to = tla_argument(call, 1);
    int64_t parts = tla_number_argument(call, 2), point[2];
    if (!parts)
        tla_fail(tla, "division by zero");
    for (size_t i = 0; i < 2; i++) {
        __int128 start = number_field(tla, from, axes[i]);
        point[i] = tla_number(tla_checked_integer(
            tla, (start * parts + number_field(tla, to, axes[i]) - start) / parts));
    }
    return pair(tla, axes, point);
}

static tla_value parse_integer(const struct tla_call *call) {
    tla_value string = tla_argument_as(call, 0, TLA_STRING);
    const char *text = tla_text(string);
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (end == text || end != text + tla_count(string) || isspace((unsigned char)*text))
        tla_fail(call->tla, "%s is not an integer", tla_show(call->tla, string));
    return tla_checked_integer(call->tla, number);
}

/* The first three are the local operators behind &, | and ^^. */
const struct tla_override tla_number_overrides[] = {
    {"Bitwise", "And", "0000", bit_and},          {"Bitwise", "Or", "0000", bit_or},
    {"Bitwise", "Xor", "0000", bit_xor},          {"Bitwise", "Not", "0", bit_not},
    {"Bitwise", "shiftR", "00", shift_right},     {"Combinatorics", "choose", "00", binomial},
    {"DyadicRationals", "Reduce", "0", reduce},   {"IOUtils", "atoi", "0", parse_integer},
    {"SVG", "PointOnLine", "000", point_on_line}, {0},
};
