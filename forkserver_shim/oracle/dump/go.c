/* go.c: the dumps of Go programs. */
#include "oracle/dump/readers.h"
#include "oracle/signature.h"

#include <stdlib.h>
#include <string.h>

enum { HEADING_LINES_MAX = 40, MESSAGE_WORDS_MAX = 6 };

/* The index of the first line of the first goroutine's stack, or 0. */
static size_t find_stack(const struct fl_dump_text *text) {
    for (size_t at = 1; at < FL_MIN(text->count, (size_t)HEADING_LINES_MAX); at++) {
        if (strncmp(text->lines[at], "goroutine ", 10) == 0 && strstr(text->lines[at], "]:"))
            return at + 1;
    }
    return 0;
}

/* The runtime, and the loggers through which programs panic. `name` is the end of `line`. */
static bool is_plumbing(const char *line, const char *name) {
    static const char *const paths[] = {"panic(",    "runtime.",        "runtime/",
                                        "internal/", "sync.",           "log.",
                                        "created ",  "go.uber.org/zap", NULL};
    return fl_starts_with_any(line, paths) || strstr(name, ".Panic") || strstr(name, ".Fatal") ||
           strncmp(name, "logrus.", 7) == 0;
}

/* A stack has two lines for each frame: "PATH/PACKAGE.FUNCTION(ARGUMENTS)" and "\tFILE:LINE".
 * Frames above a call of panic are deferred functions, such as the one that recovered. */
static void append_culprit(const struct fl_dump_text *text, size_t at, struct fl_dump *dump) {
    const char *culprit = NULL;
    for (; at + 1 < text->count && strchr("\t ", text->lines[at + 1][0]) && text->lines[at][0] &&
           strstr(text->lines[at + 1], ":");
         at += 2) {
        const char *line = text->lines[at], *slash = strrchr(line, '/');
        const char *name = slash ? slash + 1 : line;
        if (strncmp(line, "panic(", 6) == 0)
            culprit = NULL;
        else if (!culprit && !is_plumbing(line, name))
            culprit = name;
    }
    dump->line_count = at;
    if (!culprit)
        return;
    const char *arguments = strrchr(culprit, '(');
    fl_buffer_printf(&dump->signature, ":%.*s",
                     (int)(arguments ? (size_t)(arguments - culprit) : strlen(culprit)), culprit);
}

/* "panic: MESSAGE", "fatal error: MESSAGE", or "http: panic serving ADDRESS: MESSAGE" */
bool fl_dump_go_panic(const struct fl_dump_text *text, struct fl_dump *dump) {
    size_t stack = find_stack(text);
    if (stack == 0)
        return false;
    const char *message = text->after, *address_end = strstr(message, ": ");
    dump->is_exception = true;
    dump->may_be_caught = dump->routine = strstr(text->lines[0], ": panic serving ") != NULL;
    if (dump->may_be_caught && address_end)
        message = address_end + 2;
    if (strncmp(message, "runtime error: ", 15) == 0)
        message += 15;
    fl_buffer_printf(&dump->signature, "go-panic");
    append_culprit(text, stack, dump);
    fl_buffer_printf(&dump->signature, ":");
    /* Values follow these marks. */
    fl_signature_words(&dump->signature, message, strcspn(message, ":=[({\"'"), MESSAGE_WORDS_MAX);
    fl_signature_codes(&dump->signature, message);
    return true;
}

/* "SIGSEGV: segmentation violation" and "PC=0xADDRESS ...", from C code in a Go program. */
bool fl_dump_go_signal(const struct fl_dump_text *text, struct fl_dump *dump) {
    enum { PAGE_MASK = 0xfff }; /* What stays the same wherever a library is loaded. */
    if (text->count < 2 || strncmp(text->lines[1], "PC=0x", 5) != 0)
        return false;
    fl_buffer_printf(&dump->signature, "crash:%.*s:pc-%03llx", (int)strcspn(text->lines[0], ":"),
                     text->lines[0], strtoull(text->lines[1] + 3, NULL, 16) & PAGE_MASK);
    dump->line_count = FL_MAX(find_stack(text), 2u);
    return true;
}
