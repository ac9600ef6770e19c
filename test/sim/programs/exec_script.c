/* A script's interpreter gets its one option, the script's path and the arguments. */
#include "test/sim/support/program.h"

static const char *output_of(const char *path, const char *text) {
    close(create_file(path, text));
    MUST(chmod(path, 0755));
    needs(access(path, X_OK) == 0, "executable scratch");
    pid_t child = MUST(fork());
    if (child == 0) {
        MUST(dup2(create_file("output", ""), 1));
        MUST(execl(path, "ignored", "last", NULL));
    }
    EQUALS(outcome(child), 0);
    return contents("output");
}

int main(void) {
    SAME_TEXT(output_of("./echo", "#! /bin/echo  one  option \nbody"), "one  option ./echo last\n");
    SAME_TEXT(output_of("./nested", "#!./echo"), "one  option ./echo ./nested last\n");
    SAME_TEXT(output_of("./shell", "#!/usr/bin/env sh\necho \"$0\" \"$@\""), "./shell last\n");
    return done();
}
