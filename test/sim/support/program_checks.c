#include "test/sim/support/program.h"
#include "test/sim/support/tokens.h"

static int failures;

static const char *error_name(int error) {
    const char *name = strerrorname_np(error);
    return name ? name : "no error";
}

void check_number(int line, const char *expression, long actual, long expected) {
    int error = errno;
    if (actual == expected) {
        dprintf(1, "%d: %s\n", line, expression);
    } else {
        failures++;
        dprintf(1, "%d: " TOKEN_FAILED " %s is %ld (%s), not %ld\n", line, expression, actual,
                actual == -1 ? error_name(error) : "no error", expected);
    }
    errno = error;
}

void check_error(int line, const char *expression, long result, int expected) {
    check_text(line, expression, result == -1 ? error_name(errno) : "success",
               error_name(expected));
}

void check_text(int line, const char *expression, const char *actual, const char *expected) {
    if (actual && strcmp(actual, expected) == 0) {
        dprintf(1, "%d: %s gives '%s'\n", line, expression, actual);
        return;
    }
    failures++;
    dprintf(1, "%d: " TOKEN_FAILED " %s gives '%s', not '%s'\n", line, expression,
            actual ? actual : "NULL", expected);
}

long must_succeed(int line, const char *expression, long result) {
    if (result == -1)
        give_up(line, expression);
    return result;
}

void give_up(int line, const char *expression) {
    dprintf(1, "%d: " TOKEN_FAILED " %s (errno is %s)\n", line, expression, error_name(errno));
    _exit(1);
}

int done(void) {
    dprintf(1, TOKEN_DONE);
    return failures > 0;
}

void needs(bool available, const char *feature) {
    if (available)
        return;
    dprintf(1, "this machine lacks %s\n", feature);
    _exit(STATUS_UNAVAILABLE);
}

void needs_simulation(void) {
    const char *folder = SIMULATED_PROGRAMS "/";
    needs(strncmp(link_target("/proc/self/exe"), folder, strlen(folder)) == 0, "the simulation");
}

pid_t start_child(void (*body)(void)) {
    pid_t child = MUST(fork());
    if (child == 0) {
        failures = 0;
        body();
        _exit(failures > 0);
    }
    return child;
}
