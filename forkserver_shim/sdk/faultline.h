/* faultline.h: assertions for C and C++ programs that run under faultline.
 * SPDX-License-Identifier: Apache-2.0
 *
 *   FAULTLINE_ALWAYS(condition, "name");     a finding if the condition is ever false
 *   FAULTLINE_UNREACHABLE("name");           a finding if this is reached
 *   FAULTLINE_SOMETIMES(condition, "name");  new coverage when the condition is first true
 *   FAULTLINE_REACHABLE("name");             new coverage when this is first reached
 *
 * A name is a string literal, of which the first 200 bytes count. `faultline status` lists the
 * assertions that no run has reached. They may be used from any thread and from signal handlers,
 * keep errno, and never stop the program.
 *
 * Copy this file into your project; there is nothing to link. Outside faultline the conditions are
 * evaluated and nothing is reported. With FAULTLINE_DISABLE defined, or on any platform but x86-64
 * Linux, they are compiled and not evaluated. */
#ifndef FAULTLINE_H
#define FAULTLINE_H

#if defined(FAULTLINE_DISABLE) || !defined(__linux__) || !defined(__x86_64__) || !defined(__GNUC__)

#define FAULTLINE_CHECK_(kind, condition, name) ((void)sizeof(!(condition)), (void)sizeof("" name))

#else

/* The assembler lists each assertion in a section, from which a constructor declares them all. A
 * static variable would not do: C++ forbids one section for those of inline and other functions. */
#define FAULTLINE_CHECK_(kind, condition, name)                                            \
    do {                                                                                   \
        static char faultline_told_[2];                                                    \
        int faultline_holds_ = (condition) ? 1 : 0;                                        \
        __asm__(".pushsection faultline_names,\"aR\"\n.ascii " #kind "\n.ascii " #name     \
                "\n.byte 0\n.popsection");                                                 \
        if (!__atomic_load_n(&faultline_told_[faultline_holds_], __ATOMIC_RELAXED)) {      \
            __atomic_store_n(&faultline_told_[faultline_holds_], 1, __ATOMIC_RELAXED);     \
            faultline_tell_(kind name, faultline_holds_, __extension__ __func__, __FILE__, \
                            __LINE__);                                                     \
        }                                                                                  \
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

/* The channel exists only in the simulation. Returns a negative number outside it. */
static __inline__ long faultline_open_(void) {
    enum { OPEN = 2, WRITE_ONLY_CLOSE_ON_EXEC = 02000001 };
    return faultline_call_(OPEN, (long)"/dev/faultline", (const void *)WRITE_ONLY_CLOSE_ON_EXEC, 0);
}

static __inline__ char *faultline_put_(char *at, const char *text) {
    while (*text)
        *at++ = *text++;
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

/* `entry` is a kind's letter and the name. Without a `function`, it only declares the assertion. */
static __inline__ void faultline_tell_(const char *entry, int holds, const char *function,
                                       const char *file, int line) {
    enum { WRITE = 1, CLOSE = 3 };
    char text[1536], *at = text;
    int power = 1;
    long channel = faultline_open_();
    if (channel < 0)
        return;
    at = faultline_put_(at, "{\"antithesis_assert\":{\"assert_type\":\"");
    at = faultline_put_(at, *entry == 'a'   ? "always"
                            : *entry == 's' ? "sometimes"
                                            : "reachability");
    at = faultline_put_(at, *entry == 'u' ? "\",\"must_hit\":false" : "\",\"must_hit\":true");
    at = faultline_put_(at, function ? ",\"hit\":true" : ",\"hit\":false");
    at = faultline_put_(at, holds ? ",\"condition\":true" : ",\"condition\":false");
    at = faultline_escape_(faultline_put_(at, ",\"message\":\""), entry + 1);
    at = faultline_put_(at, "\",\"location\":{\"function\":\"");
    at = faultline_escape_(at, function ? function : "");
    at = faultline_escape_(faultline_put_(at, "\",\"file\":\""), file);
    at = faultline_put_(at, "\",\"begin_line\":");
    while (line / power >= 10)
        power *= 10;
    for (; power > 0; power /= 10)
        *at++ = "0123456789"[line / power % 10];
    at = faultline_put_(at, "}}}\n");
    faultline_call_(WRITE, channel, text, at - text);
    faultline_call_(CLOSE, channel, "", 0);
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
        faultline_tell_(entry, 0, (const char *)0, "", 0);
        while (*entry++) {
        }
    }
}

#endif

#define FAULTLINE_ALWAYS(condition, name) FAULTLINE_CHECK_("a", condition, name)
#define FAULTLINE_SOMETIMES(condition, name) FAULTLINE_CHECK_("s", condition, name)
#define FAULTLINE_REACHABLE(name) FAULTLINE_CHECK_("r", 1, name)
#define FAULTLINE_UNREACHABLE(name) FAULTLINE_CHECK_("u", 0, name)

#endif
