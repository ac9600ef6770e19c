/* faultline.h: assertions and events for C and C++ programs that run under faultline.
 * SPDX-License-Identifier: Apache-2.0
 *
 *   FAULTLINE_ALWAYS(condition, "name");     a finding if the condition is ever false
 *   FAULTLINE_UNREACHABLE("name");           a finding if this is reached
 *   FAULTLINE_SOMETIMES(condition, "name");  new coverage when the condition is first true
 *   FAULTLINE_REACHABLE("name");             new coverage when this is first reached
 *   FAULTLINE_EVENT("name", "key", value, ...);  an event of the class event:name
 *
 *   FAULTLINE_ALWAYS_LT(left, right, "name");     and _LE, _GT and _GE, for <, <=, > and >=
 *   FAULTLINE_SOMETIMES_LT(left, right, "name");  likewise
 *
 * These numeric forms also give new coverage as the numbers get closer to breaking an ALWAYS or to
 * meeting a SOMETIMES. Each operand is an integer or a float of up to 64 bits, and is evaluated
 * once. They are compared by value, so -1 is less than 1u. No comparison with NaN holds.
 *
 * An event has up to 8 fields, each a key and an integer or a string. It needs C99 or C++11.
 *
 * A name is a string literal, of which the first 200 bytes count. `faultline status` lists the
 * assertions that no run has reached. They may be used from any thread and from signal handlers,
 * keep errno, and never stop the program.
 *
 * Copy this file into your project; there is nothing to link. Outside faultline the conditions and
 * values are evaluated and nothing is reported. With FAULTLINE_DISABLE defined, or on any platform
 * but x86-64 Linux, they are compiled and not evaluated. */
#ifndef FAULTLINE_H
#define FAULTLINE_H

#if defined(FAULTLINE_DISABLE) || !defined(__linux__) || !defined(__x86_64__) || !defined(__GNUC__)

#define FAULTLINE_CHECK_(kind, condition, name) ((void)sizeof(!(condition)), (void)sizeof("" name))
#define FAULTLINE_COMPARE_(kind, left, order, right, maximize, name) \
    ((void)sizeof((left) + 0), (void)sizeof((right) + 0), (void)sizeof("" name))
#define FAULTLINE_REPORT_(name, fields) \
    do {                                \
        if (0) {                        \
            (void)sizeof("" name);      \
            fields                      \
        }                               \
    } while (0)
#define FAULTLINE_FIELD_(key, value) (void)(key), (void)(value);

#else

/* The assembler lists each assertion in a section, from which a constructor declares them all. A
 * static variable would not do: C++ forbids one section for those of inline and other functions. */
#define FAULTLINE_ASSERT_(kind, condition, name, details)                                 \
    do {                                                                                  \
        static char faultline_told_[2];                                                   \
        int faultline_holds_ = (condition) ? 1 : 0;                                       \
        __asm__(".pushsection faultline_names,\"aR\"\n.ascii " #kind "\n.ascii " #name    \
                "\n.byte 0\n.popsection");                                                \
        if (!__atomic_load_n(&faultline_told_[faultline_holds_], __ATOMIC_RELAXED)) {     \
            __atomic_store_n(&faultline_told_[faultline_holds_], 1, __ATOMIC_RELAXED);    \
            faultline_tell_(kind name, faultline_holds_, details, __extension__ __func__, \
                            __FILE__, __LINE__);                                          \
        }                                                                                 \
    } while (0)
#define FAULTLINE_CHECK_(kind, condition, name) FAULTLINE_ASSERT_(kind, condition, name, "")

#define FAULTLINE_FITS_(operand) (sizeof(__typeof__((operand) + 0)) <= 8)

/* A long double holds every operand exactly, and their difference cannot overflow. `maximize` says
 * whether the search should raise left - right or lower it. */
#define FAULTLINE_COMPARE_(kind, left, order, right, maximize, name)                             \
    do {                                                                                         \
        typedef char faultline_operands_have_at_most_64_bits_                                    \
            [FAULTLINE_FITS_(left) && FAULTLINE_FITS_(right) ? 1 : -1] __attribute__((unused));  \
        static unsigned long faultline_closest_;                                                 \
        char faultline_json_[80];                                                                \
        long double faultline_left_ = (left);                                                    \
        long double faultline_right_ = (right);                                                  \
        FAULTLINE_ASSERT_(                                                                       \
            kind, faultline_left_ order faultline_right_, name,                                  \
            faultline_operands_(faultline_json_, faultline_left_, faultline_right_));            \
        if (faultline_closer_(&faultline_closest_, maximize, faultline_left_, faultline_right_)) \
            faultline_guide_(                                                                    \
                name, maximize,                                                                  \
                faultline_operands_(faultline_json_, faultline_left_, faultline_right_));        \
    } while (0)

/* Raw system calls need no header, and leave errno alone. */
static __inline__ long faultline_call_(long number, long a, const void *b, long c) {
    long result;
    __asm__ __volatile__("syscall"
                         : "=a"(result)
                         : "0"(number), "D"(a), "S"(b), "d"(c)
                         : "rcx", "r11", "memory");
    return result;
}

/* The channel exists only in the simulation. */
static __inline__ void faultline_send_(const char *text, const char *end) {
    enum { WRITE = 1, OPEN = 2, CLOSE = 3, WRITE_ONLY_CLOSE_ON_EXEC = 02000001 };
    long channel =
        faultline_call_(OPEN, (long)"/dev/faultline", (const void *)WRITE_ONLY_CLOSE_ON_EXEC, 0);
    if (channel < 0)
        return;
    faultline_call_(WRITE, channel, text, end - text);
    faultline_call_(CLOSE, channel, "", 0);
}

static __inline__ char *faultline_put_(char *at, const char *text) {
    while (*text)
        *at++ = *text++;
    return at;
}

static __inline__ char *faultline_number_(char *at, unsigned long number) {
    unsigned long power = 1;
    while (number / power >= 10)
        power *= 10;
    for (; power > 0; power /= 10)
        *at++ = "0123456789"[number / power % 10];
    return at;
}

/* Writes at most 2 * 203 bytes. */
static __inline__ char *faultline_escape_(char *at, const char *text) {
    int i;
    for (i = 0; text[i] && (i < 200 || (i < 203 && (text[i] & 0xc0) == 0x80)); i++) {
        if (text[i] == '"' || text[i] == '\\')
            *at++ = '\\';
        *at++ = (text[i] & 0xe0) == 0 ? ' ' : text[i];
    }
    return at;
}

/* `entry` is a kind's letter and the name, and `details` is JSON or empty. Without a `function`, it
 * only declares the assertion. */
static __inline__ void faultline_tell_(const char *entry, int holds, const char *details,
                                       const char *function, const char *file, int line) {
    char text[1536], *at = text;
    at = faultline_put_(at, "{\"antithesis_assert\":{\"assert_type\":\"");
    at = faultline_put_(at, *entry == 'a'   ? "always"
                            : *entry == 's' ? "sometimes"
                                            : "reachability");
    at = faultline_put_(at, *entry == 'u' ? "\",\"must_hit\":false" : "\",\"must_hit\":true");
    at = faultline_put_(at, function ? ",\"hit\":true" : ",\"hit\":false");
    at = faultline_put_(at, holds ? ",\"condition\":true" : ",\"condition\":false");
    if (*details)
        at = faultline_put_(faultline_put_(at, ",\"details\":"), details);
    at = faultline_escape_(faultline_put_(at, ",\"message\":\""), entry + 1);
    at = faultline_put_(at, "\",\"location\":{\"function\":\"");
    at = faultline_escape_(at, function ? function : "");
    at = faultline_escape_(faultline_put_(at, "\",\"file\":\""), file);
    at = faultline_put_(at, "\",\"begin_line\":");
    at = faultline_number_(at, (unsigned long)line);
    faultline_send_(text, faultline_put_(at, "}}}\n"));
}

/* The bits of the nearest double. Tests on them still work under -ffast-math. */
static __inline__ unsigned long faultline_bits_(long double value) {
    double rounded = (double)value;
    unsigned long bits;
    __builtin_memcpy(&bits, &rounded, sizeof bits);
    return bits;
}
#define FAULTLINE_SIGN_ (1UL << 63)
#define FAULTLINE_INFINITY_ (0x7ffUL << 52)

/* Writes at most 24 bytes: an integer in full, and any other number to 17 digits. */
static __inline__ char *faultline_real_(char *at, long double value) {
    unsigned long size = faultline_bits_(value) & ~FAULTLINE_SIGN_;
    long exponent = 0;
    if (size > FAULTLINE_INFINITY_)
        return faultline_put_(at, "\"NaN\"");
    if (size == FAULTLINE_INFINITY_)
        return faultline_put_(at, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    if (value < 0) {
        *at++ = '-';
        value = -value;
    }
    if (value <= (long double)~0UL && value <= (long double)(unsigned long)value)
        return faultline_number_(at, (unsigned long)value);
    for (; value >= 1e17L; exponent++)
        value /= 10;
    for (; value < 1e16L; exponent--)
        value *= 10;
    at = faultline_number_(at, (unsigned long)(value + 0.5L));
    at = faultline_put_(at, exponent < 0 ? "e-" : "e");
    return faultline_number_(at, (unsigned long)(exponent < 0 ? -exponent : exponent));
}

/* Writes at most 67 bytes, and returns `json`. */
static __inline__ const char *faultline_operands_(char *json, long double left, long double right) {
    char *at = faultline_real_(faultline_put_(json, "{\"left\":"), left);
    at = faultline_real_(faultline_put_(at, ",\"right\":"), right);
    *faultline_put_(at, "}") = '\0';
    return json;
}

/* Notes a distance that is the smallest yet. It is rounded up to 3 significant bits, so that a
 * counter reports 4 times while its distance halves, and not at every step. */
static __inline__ int faultline_closer_(unsigned long *closest, int maximize, long double left,
                                        long double right) {
    const unsigned long dropped = (1UL << 50) - 1;
    unsigned long bits = faultline_bits_(maximize ? right - left : left - right);
    unsigned long closeness = ~(bits & FAULTLINE_SIGN_ ? 0 : (bits + dropped) & ~dropped);
    if ((bits & ~FAULTLINE_SIGN_) > FAULTLINE_INFINITY_ ||
        closeness <= __atomic_load_n(closest, __ATOMIC_RELAXED))
        return 0;
    __atomic_store_n(closest, closeness, __ATOMIC_RELAXED);
    return 1;
}

static __inline__ void faultline_guide_(const char *name, int maximize, const char *operands) {
    char text[640], *at = text;
    at = faultline_put_(at, "{\"antithesis_guidance\":{\"guidance_type\":\"numeric\",\"hit\":true");
    at = faultline_put_(at, maximize ? ",\"maximize\":true" : ",\"maximize\":false");
    at = faultline_put_(faultline_put_(at, ",\"guidance_data\":"), operands);
    at = faultline_escape_(faultline_put_(at, ",\"message\":\""), name);
    faultline_send_(text, faultline_put_(at, "\"}}\n"));
}

/* A key, and either a text or a number. */
struct faultline_field_ {
    const char *key, *text;
    unsigned long number;
    int negative;
};

static __inline__ void faultline_text_(struct faultline_field_ *field, const char *key,
                                       const char *value) {
    field->key = key;
    field->text = value ? value : "";
}

static __inline__ void faultline_unsigned_(struct faultline_field_ *field, const char *key,
                                           unsigned long value) {
    field->key = key;
    field->text = (const char *)0;
    field->number = value;
    field->negative = 0;
}

static __inline__ void faultline_signed_(struct faultline_field_ *field, const char *key,
                                         long value) {
    faultline_unsigned_(field, key, value < 0 ? 0 - (unsigned long)value : (unsigned long)value);
    field->negative = value < 0;
}

/* No other type is accepted, so that no value is silently cut. */
#ifdef __cplusplus
#define FAULTLINE_SETTER_(type, setter)                                                \
    static inline void faultline_set_(struct faultline_field_ *field, const char *key, \
                                      type value) {                                    \
        setter(field, key, value);                                                     \
    }
extern "C++" {
FAULTLINE_SETTER_(const char *, faultline_text_)
FAULTLINE_SETTER_(int, faultline_signed_)
FAULTLINE_SETTER_(long, faultline_signed_)
FAULTLINE_SETTER_(unsigned, faultline_unsigned_)
FAULTLINE_SETTER_(unsigned long, faultline_unsigned_)
#if __cplusplus >= 201103L
FAULTLINE_SETTER_(long long, faultline_signed_)
FAULTLINE_SETTER_(unsigned long long, faultline_unsigned_)
#endif
}
#define FAULTLINE_FIELD_(key, value) faultline_set_(faultline_next_++, key, value);
#else
/* clang-format off */
#define FAULTLINE_FIELD_(key, value)                                                    \
    __extension__ _Generic(1 ? (value) : 0,                                             \
        char *: faultline_text_, const char *: faultline_text_,                         \
        int: faultline_signed_, long: faultline_signed_, long long: faultline_signed_,  \
        unsigned: faultline_unsigned_, unsigned long: faultline_unsigned_,              \
        unsigned long long: faultline_unsigned_)(faultline_next_++, key, value);
/* clang-format on */
#endif

#define FAULTLINE_REPORT_(name, fields)                                                     \
    do {                                                                                    \
        struct faultline_field_ faultline_fields_[9], *faultline_next_ = faultline_fields_; \
        fields faultline_text_(faultline_next_, (const char *)0, "");                       \
        faultline_event_("" name, faultline_fields_);                                       \
    } while (0)

static __inline__ char *faultline_quote_(char *at, const char *text) {
    return faultline_put_(faultline_escape_(faultline_put_(at, "\""), text), "\"");
}

/* The descriptor is one that only the simulation has. The fields end with one that has no key. */
static __inline__ void faultline_event_(const char *name, const struct faultline_field_ *field) {
    enum { WRITE = 1, DESCRIPTOR = -7076, FIELD_BYTES_MAX = 824 };
    static char outside;
    char text[1536], *at = text;
    if (__atomic_load_n(&outside, __ATOMIC_RELAXED))
        return;
    at = faultline_quote_(faultline_put_(at, "event "), name);
    for (; field->key; field++) {
        if (text + sizeof text - at < FIELD_BYTES_MAX) {
            faultline_call_(WRITE, DESCRIPTOR, text, at - text);
            at = text;
        }
        at = faultline_put_(faultline_quote_(faultline_put_(at, " "), field->key), "=");
        if (field->text)
            at = faultline_quote_(at, field->text);
        else
            at = faultline_number_(faultline_put_(at, field->negative ? "-" : ""), field->number);
    }
    at = faultline_put_(at, "\n");
    if (faultline_call_(WRITE, DESCRIPTOR, text, at - text) < 0)
        __atomic_store_n(&outside, 1, __ATOMIC_RELAXED);
}

#ifdef __cplusplus
extern "C" {
#endif
/* The linker defines the first two, and keeps one flag for each program or library. */
extern const char __start_faultline_names[] __attribute__((weak, visibility("hidden")));
extern const char __stop_faultline_names[] __attribute__((weak, visibility("hidden")));
extern char faultline_declared_;
__attribute__((weak, visibility("hidden"))) char faultline_declared_;
#ifdef __cplusplus
}
#endif

__attribute__((constructor)) static void faultline_declare_(void) {
    const char *entry = __start_faultline_names;
    const char *end = __stop_faultline_names;
    if (faultline_declared_)
        return;
    faultline_declared_ = 1;
    while (entry != end) {
        faultline_tell_(entry, 0, "", (const char *)0, "", 0);
        while (*entry++) {
        }
    }
}

#endif

#define FAULTLINE_ALWAYS(condition, name) FAULTLINE_CHECK_("a", condition, name)
#define FAULTLINE_SOMETIMES(condition, name) FAULTLINE_CHECK_("s", condition, name)
#define FAULTLINE_REACHABLE(name) FAULTLINE_CHECK_("r", 1, name)
#define FAULTLINE_UNREACHABLE(name) FAULTLINE_CHECK_("u", 0, name)

/* clang-format off */
#define FAULTLINE_ALWAYS_LT(left, right, name) FAULTLINE_COMPARE_("a", left, <, right, 1, name)
#define FAULTLINE_ALWAYS_LE(left, right, name) FAULTLINE_COMPARE_("a", left, <=, right, 1, name)
#define FAULTLINE_ALWAYS_GT(left, right, name) FAULTLINE_COMPARE_("a", left, >, right, 0, name)
#define FAULTLINE_ALWAYS_GE(left, right, name) FAULTLINE_COMPARE_("a", left, >=, right, 0, name)
#define FAULTLINE_SOMETIMES_LT(left, right, name) FAULTLINE_COMPARE_("s", left, <, right, 0, name)
#define FAULTLINE_SOMETIMES_LE(left, right, name) FAULTLINE_COMPARE_("s", left, <=, right, 0, name)
#define FAULTLINE_SOMETIMES_GT(left, right, name) FAULTLINE_COMPARE_("s", left, >, right, 1, name)
#define FAULTLINE_SOMETIMES_GE(left, right, name) FAULTLINE_COMPARE_("s", left, >=, right, 1, name)
/* clang-format on */

#if (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L) || \
    (defined(__cplusplus) && __cplusplus >= 201103L)

#define FAULTLINE_EVENT(...)                                                                \
    FAULTLINE_EVENT_(                                                                       \
        FAULTLINE_PAIRS_(__VA_ARGS__, 8, X, 7, X, 6, X, 5, X, 4, X, 3, X, 2, X, 1, X, 0, ), \
        __VA_ARGS__, )
#define FAULTLINE_PAIRS_(name, k1, v1, k2, v2, k3, v3, k4, v4, k5, v5, k6, v6, k7, v7, k8, v8, \
                         pairs, ...)                                                           \
    pairs
#define FAULTLINE_EVENT_(pairs, name, ...) \
    FAULTLINE_REPORT_(name, FAULTLINE_FIELDS_(pairs, __VA_ARGS__))
#define FAULTLINE_FIELDS_(pairs, ...) FAULTLINE_##pairs##_(__VA_ARGS__)
#define FAULTLINE_X_(...) (void)faultline_event_needs_a_value_for_each_key;
#define FAULTLINE_0_(...)
#define FAULTLINE_1_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_0_(__VA_ARGS__)
#define FAULTLINE_2_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_1_(__VA_ARGS__)
#define FAULTLINE_3_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_2_(__VA_ARGS__)
#define FAULTLINE_4_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_3_(__VA_ARGS__)
#define FAULTLINE_5_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_4_(__VA_ARGS__)
#define FAULTLINE_6_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_5_(__VA_ARGS__)
#define FAULTLINE_7_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_6_(__VA_ARGS__)
#define FAULTLINE_8_(key, value, ...) FAULTLINE_FIELD_(key, value) FAULTLINE_7_(__VA_ARGS__)

#endif

#endif
