#include "oracle/dump/readers.h"

#include <string.h>

static const struct format {
    const char *marker;
    bool leads; /* The marker must start the line. */
    const char *what;
    fl_dump_reader *read;
} formats[] = {
    {": Assertion `", false, "a failed assertion", fl_dump_glibc_assertion},
    {"Assertion failed: ", true, "a failed assertion", fl_dump_musl_assertion},
    {"Sanitizer: ", false, "a sanitizer's report", fl_dump_sanitizer},
    {"panic: ", true, "a Go panic", fl_dump_go_panic},
    {"fatal error: ", true, "a fatal error of Go's runtime", fl_dump_go_panic},
    {": panic serving ", false, "a Go panic", fl_dump_go_panic},
    {"SIG", true, "a fatal signal in a Go program", fl_dump_go_signal},
    {": runtime error: ", false, "a report of undefined behaviour", fl_dump_undefined_behaviour},
    {" panicked at ", false, "a Rust panic", fl_dump_rust_panic},
    {"Exception in thread \"", true, "an uncaught Java exception", fl_dump_java_thread},
    {"Exception in thread ", true, "a Python traceback", fl_dump_python_thread},
    {"Process ", true, "a Python traceback", fl_dump_python_process},
    {"Traceback (most recent call last):", false, "a Python traceback", fl_dump_python},
    {"java.", true, "a Java stack trace", fl_dump_java},
    {" java.", false, "a Java stack trace", fl_dump_java},
};

/* What follows the marker, or NULL. */
static const char *after_marker(const struct format *format, const char *line) {
    const char *found = NULL;
    if (!format->leads)
        found = strstr(line, format->marker);
    else if (*line == *format->marker && strncmp(line, format->marker, strlen(format->marker)) == 0)
        found = line;
    return found ? found + strlen(format->marker) : NULL;
}

bool fl_dump_may_start(const char *line) {
    for (size_t i = 0; i < FL_COUNT(formats); i++) {
        if (after_marker(&formats[i], line))
            return true;
    }
    return false;
}

bool fl_dump_read(const char *const *lines, size_t count, struct fl_dump *dump) {
    for (size_t i = 0; count > 0 && i < FL_COUNT(formats); i++) {
        struct fl_dump_text text = {lines, FL_MIN(count, (size_t)FL_DUMP_LINES_MAX),
                                    after_marker(&formats[i], lines[0])};
        *dump = (struct fl_dump){.what = formats[i].what, .line_count = 1};
        if (text.after && formats[i].read(&text, dump))
            return true;
        fl_buffer_free(&dump->signature);
    }
    return false;
}

void fl_dump_append_file(struct fl_buffer *signature, const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    const char *name = slash ? slash + 1 : path;
    fl_buffer_append(signature, name, length - (size_t)(name - path));
}
