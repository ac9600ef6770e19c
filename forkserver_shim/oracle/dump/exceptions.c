/* exceptions.c: the tracebacks of Python and Java. */
#include "oracle/dump/readers.h"
#include "oracle/signature.h"

#include <string.h>

#define TRACEBACK "Traceback (most recent call last):"

/* Where the last part of the dotted name at `name` starts. Sets `*length` to that part's. */
static const char *last_part(const char *name, int *length) {
    size_t whole = strcspn(name, ": ");
    const char *dot = memrchr(name, '.', whole), *part = dot ? dot + 1 : name;
    *length = (int)(name + whole - part);
    return part;
}

/* The index of a traceback that Python chained to the one that ends before `at`, or 0. */
static size_t chained_traceback(const struct fl_dump_text *text, size_t at) {
    static const char *const links[] = {"During handling of the above", "The above exception was",
                                        NULL};
    bool linked = false;
    for (size_t end = FL_MIN(at + 4, text->count); at < end; at++) {
        linked |= fl_starts_with_any(text->lines[at], links);
        if (linked && strstr(text->lines[at], TRACEBACK))
            return at;
    }
    return 0;
}

static bool is_python_library(const char *frame) {
    return strstr(frame, "\"<") || (strstr(frame, "/lib/python") && !strstr(frame, "-packages/"));
}

/* `  File "PATH", line N, in FUNCTION` */
static void append_python_frame(struct fl_buffer *signature, const char *frame) {
    const char *path = strchr(frame, '"') + 1, *function = strstr(path, ", in ");
    fl_buffer_printf(signature, ":");
    fl_dump_append_file(signature, path, strcspn(path, "\""));
    if (function)
        fl_buffer_printf(signature, ":%s", function + 5);
}

static bool is_routine_in_python(const char *exception, const char *type) {
    static const char *const types[] = {
        "Connection",        "BrokenPipe",     "Timeout",
        "timeout",           "ReadTimeout",    "ConnectTimeout",
        "OSError",           "gaierror",       "BlockingIOError",
        "EOFError",          "CancelledError", "IncompleteRead",
        "InterruptedError",  "URLError",       "RemoteDisconnected",
        "KeyboardInterrupt", "SSLEOFError",    NULL,
    };
    return fl_starts_with_any(type, types) || strncmp(exception, "socket.", 7) == 0;
}

static const char *python_function(const char *frame) {
    const char *function = strstr(frame, ", in ");
    return function ? function + 5 : "";
}

static bool gives_up_in_python(const char *frame) {
    return fl_function_gives_up(python_function(frame), strlen(python_function(frame)));
}

static bool read_traceback(const struct fl_dump_text *text, size_t at, struct fl_dump *dump) {
    const char *frame = NULL, *caller = NULL;
    for (at++; at < text->count && text->lines[at][0] == ' '; at++) {
        const char *line = text->lines[at];
        if (strncmp(line, "  File \"", 8) != 0 ||
            (frame && !is_python_library(frame) && is_python_library(line)))
            continue;
        if (frame && !gives_up_in_python(frame))
            caller = frame;
        frame = line;
    }
    if (!frame || at == text->count)
        return false;
    size_t chained = chained_traceback(text, at + 1);
    if (chained && read_traceback(text, chained, dump))
        return true;
    int length;
    const char *type = last_part(text->lines[at], &length);
    fl_buffer_printf(&dump->signature, "python:%.*s", length, type);
    append_python_frame(&dump->signature, frame);
    dump->routine = is_routine_in_python(text->lines[at], type);
    if (caller && gives_up_in_python(frame))
        fl_buffer_printf(&dump->signature, FL_SIGNATURE_DETAIL "%s", python_function(caller));
    /* Which error a lost connection gives is a matter of timing. */
    if (!dump->routine)
        fl_signature_codes(&dump->signature, type + length);
    dump->line_count = at + 1;
    dump->is_exception = dump->may_be_caught = true;
    return true;
}

bool fl_dump_python(const struct fl_dump_text *text, struct fl_dump *dump) {
    return read_traceback(text, 0, dump);
}

/* "Exception in thread NAME:". Nothing caught it, so a thread is gone whatever its kind. */
bool fl_dump_python_thread(const struct fl_dump_text *text, struct fl_dump *dump) {
    if (text->count < 2 || !strstr(text->lines[1], TRACEBACK) || !read_traceback(text, 1, dump))
        return false;
    dump->may_be_caught = false;
    return true;
}

/* "Process NAME:", from multiprocessing. A worker may well lose its parent, or be interrupted. */
bool fl_dump_python_process(const struct fl_dump_text *text, struct fl_dump *dump) {
    const char *colon = strchr(text->after, ':');
    if (!colon || colon[1] || strchr(text->after, ' ') || !fl_dump_python_thread(text, dump))
        return false;
    dump->may_be_caught = dump->routine;
    return true;
}

/* Of "\tat [MODULE/]PACKAGE.CLASS.METHOD(FILE:LINE)", what follows the module; else NULL. */
static const char *java_frame(const char *line) {
    size_t indent = strspn(line, "\t ");
    const char *arguments = strchr(line, '(');
    if (indent == 0 || strncmp(line + indent, "at ", 3) != 0 || !arguments)
        return NULL;
    const char *slash = memrchr(line, '/', (size_t)(arguments - line));
    return slash ? slash + 1 : line + indent + 3;
}

static void append_java_frame(struct fl_buffer *signature, const char *frame) {
    const char *end = strchr(frame, '('), *start = end;
    for (int dots = 0; start > frame && (start[-1] != '.' || ++dots < 2);)
        start--;
    fl_buffer_printf(signature, "%.*s", (int)(end - start), start);
}

static bool gives_up_in_java(const char *frame) {
    return fl_function_gives_up(frame, strcspn(frame, "("));
}

static bool read_stack_trace(const struct fl_dump_text *text, const char *exception,
                             struct fl_dump *dump) {
    static const char *const library[] = {"java.", "javax.", "jdk.", "sun.", NULL};
    static const char *const sequels[] = {"\t", "Caused by: ", NULL};
    enum { MESSAGE_LINES_MAX = 3 };
    size_t at = 1;
    while (at < text->count && at < MESSAGE_LINES_MAX && !java_frame(text->lines[at]))
        at++;
    const char *culprit = NULL, *caller = NULL;
    for (const char *frame; at < text->count && (frame = java_frame(text->lines[at])); at++) {
        if (!culprit ||
            (fl_starts_with_any(culprit, library) && !fl_starts_with_any(frame, library)))
            culprit = frame;
        else if (!caller && !fl_starts_with_any(frame, library) && !gives_up_in_java(frame))
            caller = frame;
    }
    if (!culprit)
        return false;
    while (at < text->count && fl_starts_with_any(text->lines[at], sequels))
        at++;
    int length;
    const char *type = last_part(exception, &length);
    fl_buffer_printf(&dump->signature, "java:%.*s:", length, type);
    append_java_frame(&dump->signature, culprit);
    if (caller && gives_up_in_java(culprit)) {
        fl_buffer_printf(&dump->signature, FL_SIGNATURE_DETAIL);
        append_java_frame(&dump->signature, caller);
    }
    fl_signature_codes(&dump->signature, type + length);
    dump->line_count = at;
    dump->is_exception = true;
    return true;
}

/* `Exception in thread "NAME" CLASS: MESSAGE` */
bool fl_dump_java_thread(const struct fl_dump_text *text, struct fl_dump *dump) {
    const char *name_end = strstr(text->after, "\" ");
    return name_end && read_stack_trace(text, name_end + 2, dump);
}

/* A logged "java.PACKAGE.CLASS: MESSAGE". Servers log the exceptions of lost connections all day,
 * so only those of java.lang and java.util, which mean a mistake in the program, are not routine.
 */
bool fl_dump_java(const struct fl_dump_text *text, struct fl_dump *dump) {
    static const char *const mistakes[] = {"lang.", "util.", NULL};
    static const char *const benign[] = {"lang.Interrupted", "lang.Exception", "lang.Throwable",
                                         "util.concurrent.", NULL};
    if (java_frame(text->lines[0]) || text->count < 2 || !java_frame(text->lines[1]) ||
        !read_stack_trace(text, text->after, dump))
        return false;
    dump->may_be_caught = true;
    dump->routine =
        !fl_starts_with_any(text->after, mistakes) || fl_starts_with_any(text->after, benign);
    return true;
}
