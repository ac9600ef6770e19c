#include "oracle/signature.h"

#include "code/symbol_name.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One frame would merge all bugs that end in the same helper; more would split a bug by its paths.
 */
enum { SIGNATURE_FRAMES = 2 };

bool fl_starts_with_any(const char *text, const char *const *prefixes) {
    for (; text && *prefixes; prefixes++) {
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

bool fl_signature_covers(const char *stored, const char *found) {
    return strcmp(stored, found) == 0;
}

/* A jump of the clock changes these in a log's dates. */
static bool is_month_or_day(const char *word, size_t size) {
    static const char names[] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "
                                "Mon Tue Wed Thu Fri Sat Sun";
    return size == 3 && memmem(names, sizeof names, word, size);
}

void fl_signature_words(struct fl_buffer *signature, const char *text, size_t size, int limit) {
    int words = 0;
    for (size_t at = 0; at < size && words < limit; at++) {
        size_t start = at;
        bool varies = false;
        for (; at < size && (isalnum((unsigned char)text[at]) || text[at] == '_'); at++)
            varies |= isdigit((unsigned char)text[at]) != 0;
        if (at - start < 2 || varies || is_month_or_day(text + start, at - start))
            continue;
        if (words++ > 0)
            fl_buffer_append(signature, " ", 1);
        fl_buffer_append(signature, text + start, at - start);
    }
}

static bool is_runtime(const struct fl_sim_frame *frame) {
    static const char *const modules[] = {
        "libc.so",  "libc-2.",  "libpthread", "ld-linux", "ld-musl",     "libstdc++", "libc++",
        "libgcc_s", "libasan.", "libubsan.",  "libtsan.", "libclang_rt", NULL,
    };
    /* For static programs, whose modules tell nothing. */
    static const char *const functions[] = {
        "__pthread_kill", "__GI_",       "__assert",      "__libc_",         "__mem",
        "__str",          "__cxa_",      "__cxxabiv1",    "__gnu_cxx::",     "_ZN10__cxxabiv1",
        "_ZN9__gnu_cxx",  "_ZSt9termin", "__interceptor", "__asan",          "__sanitizer",
        "__ubsan",        "__tsan",      "__msan",        "__stack_chk",     "__fortify",
        "__restore_rt",   "runtime.",    "_int_free",     "malloc_printerr", NULL,
    };
    static const char *const exact[] = {"abort", "raise", "gsignal", "kill", "pthread_kill"};
    for (size_t i = 0; frame->function && i < FL_COUNT(exact); i++) {
        if (strcmp(frame->function, exact[i]) == 0)
            return true;
    }
    return fl_starts_with_any(frame->module, modules) ||
           fl_starts_with_any(frame->function, functions);
}

/* A handler that prints a report and raises the signal again puts its own frames on top of every
 * crash. They end at the C library's signal trampoline. Returns the index after that, or 0. */
static size_t past_handler(const struct fl_sim_frame *frames, size_t count) {
    static const char *const raising[] = {"kill", "raise", "gsignal", "pthread_kill", NULL};
    static const char *const outermost[] = {"__libc_start", "start_thread", "_start", NULL};
    size_t at = 0;
    bool raised = false;
    for (; at < count && is_runtime(&frames[at]); at++) {
        const char *function = frames[at].function;
        if (function && strcmp(function, "abort") == 0)
            return 0;
        raised |= fl_starts_with_any(function, raising);
    }
    while (at < count && !is_runtime(&frames[at]))
        at++;
    for (; raised && at < count && !fl_starts_with_any(frames[at].function, outermost); at++) {
        if (!is_runtime(&frames[at]))
            return at;
    }
    return 0;
}

/* Every failed CHECK of a program ends in these: glog's, Abseil's, or Chromium's and its copies'.
 */
static bool is_logger(const struct fl_sim_frame *frame) {
    static const char *const parts[] = {"LogMessage", "7logging9LogStream", "BreakDebugger",
                                        "DumpStackTraceAndExit"};
    for (size_t i = 0; frame->function && i < FL_COUNT(parts); i++) {
        if (strstr(frame->function, parts[i]))
            return true;
    }
    return fl_starts_with_any(frame->module, (const char *const[]){"libglog.", NULL});
}

void fl_signature_function(struct fl_buffer *text, const char *symbol) {
    /* Without symbol versions and what the optimiser adds to a function's copies. */
    static const char *const endings[] = {"@", ".isra", ".part", ".constprop", ".cold", ".lto_"};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < FL_COUNT(endings); i++) {
        const char *ending = strstr(symbol, endings[i]);
        if (ending)
            length = FL_MIN(length, (size_t)(ending - symbol));
    }
    char *name = fl_strndup(symbol, length), room[FL_SYMBOL_NAME_SIZE];
    fl_buffer_printf(text, "%.200s", fl_symbol_short_name(&(struct fl_symbol){.name = name}, room));
    free(name);
}

static void append_frame(struct fl_buffer *signature, const struct fl_sim_frame *frame) {
    if (frame->function)
        fl_signature_function(signature, frame->function);
    else
        fl_buffer_printf(signature, "%s+0x%" PRIx64, frame->module, frame->offset);
}

void fl_signature_stack(struct fl_buffer *signature, const struct fl_sim_frame *frames,
                        size_t count) {
    int taken = 0;
    for (size_t at = past_handler(frames, count); at < count && taken < SIGNATURE_FRAMES; at++) {
        const struct fl_sim_frame *frame = &frames[at];
        /* A wild jump leaves an address that is in no module. */
        if (is_runtime(frame) || (taken == 0 && is_logger(frame)) ||
            (!frame->function && strcmp(frame->module, "?") == 0))
            continue;
        fl_buffer_printf(signature, taken++ ? "<" : ":");
        append_frame(signature, frame);
        if (frame->function && strcmp(frame->function, "main") == 0)
            break;
    }
    if (taken == 0 && count > 0 && strcmp(frames[0].module, "?") != 0) {
        fl_buffer_printf(signature, ":");
        append_frame(signature, &frames[0]);
    }
}
