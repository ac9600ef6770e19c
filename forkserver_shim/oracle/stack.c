#include "oracle/stack.h"

#include "code/symbol_name.h"
#include "oracle/signature.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One frame would merge all bugs that end in the same helper; more would split a bug by its paths.
 */
enum { SIGNATURE_FRAMES = 2, OWN_FRAMES_MAX = 12 };

struct own_frames {
    const struct fl_sim_frame *items[OWN_FRAMES_MAX];
    size_t count;
};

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

static struct own_frames own_frames(const struct fl_sim_frame *frames, size_t count) {
    struct own_frames own = {0};
    for (size_t at = past_handler(frames, count); at < count && own.count < OWN_FRAMES_MAX; at++) {
        const struct fl_sim_frame *frame = &frames[at];
        /* A wild jump leaves an address that is in no module. */
        if (is_runtime(frame) || (own.count == 0 && is_logger(frame)) ||
            (!frame->function && strcmp(frame->module, "?") == 0))
            continue;
        own.items[own.count++] = frame;
        if (frame->function && strcmp(frame->function, "main") == 0)
            break;
    }
    return own;
}

/* Without what called main. */
static struct own_frames frames_from_main(const struct fl_sim_frame *frames, size_t count) {
    static const char *const starters[] = {"__libc_start", NULL};
    size_t end = 0;
    while (end < count && !fl_starts_with_any(frames[end].function, starters))
        end++;
    return own_frames(frames, end);
}

static bool gives_up(const struct fl_sim_frame *frame) {
    struct fl_buffer name = {0};
    append_frame(&name, frame);
    bool helper = frame->function && fl_function_gives_up(name.data, name.size);
    fl_buffer_free(&name);
    return helper;
}

/* The index of the first frame from `at` on that does more than give up. */
static size_t past_helpers(const struct own_frames *own, size_t at) {
    while (at < own->count && gives_up(own->items[at]))
        at++;
    return at;
}

void fl_signature_stack(struct fl_buffer *signature, const struct fl_sim_frame *frames,
                        size_t count) {
    struct own_frames own = own_frames(frames, count);
    for (size_t i = 0; i < FL_MIN(own.count, (size_t)SIGNATURE_FRAMES); i++) {
        fl_buffer_printf(signature, i ? "<" : ":");
        append_frame(signature, own.items[i]);
    }
    if (own.count == 0 && count > 0 && strcmp(frames[0].module, "?") != 0) {
        fl_buffer_printf(signature, ":");
        append_frame(signature, &frames[0]);
    }
}

/* A signal inside the C library comes from a call of abort, or from a bad argument. Either may have
 * been handed down through helpers. */
void fl_signature_third_frame(struct fl_buffer *signature, const struct fl_sim_frame *frames,
                              size_t count) {
    struct own_frames own = frames_from_main(frames, count);
    size_t next = past_helpers(&own, SIGNATURE_FRAMES);
    if (next >= own.count)
        return;
    bool in_library = is_runtime(&frames[0]) && past_handler(frames, count) == 0;
    if (in_library || gives_up(own.items[SIGNATURE_FRAMES - 1])) {
        fl_buffer_printf(signature, FL_SIGNATURE_DETAIL);
        append_frame(signature, own.items[next]);
    }
}

bool fl_is_interpreter(const char *module) {
    static const char *const families[] = {"python",  "libpython", "libpypy", "perl5",
                                           "libperl", "libruby",   "libnode", "libjvm",
                                           "libjli",  "beam.",     NULL};
    static const char *const programs[] = {"sh", "dash", "bash", "busybox", "perl", "node"};
    for (size_t i = 0; i < FL_COUNT(programs); i++) {
        if (strcmp(module, programs[i]) == 0)
            return true;
    }
    return fl_starts_with_any(module, families);
}

void fl_stack_describe(struct fl_buffer *text, const struct fl_sim_frame *frames, size_t count,
                       size_t limit) {
    struct own_frames own = frames_from_main(frames, count);
    size_t first = past_helpers(&own, 0);
    for (size_t at = first, taken = 0; at < own.count && taken < limit;
         at = past_helpers(&own, at + 1)) {
        const char *module = own.items[at]->module;
        if (fl_is_interpreter(module) || strcmp(module, own.items[first]->module) != 0)
            break;
        fl_buffer_printf(text, "%s", taken++ ? "<" : "");
        append_frame(text, own.items[at]);
    }
}
