/* posix_spawn applies its file actions, and reports a failed exec to the parent. */
#include "test/sim/support/program.h"

#include <spawn.h>

int main(void) {
    struct ends output = open_pipe(O_CLOEXEC);
    close(create_file("input", "through cat"));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "input", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output.writer, 1);

    pid_t child = 0;
    char *arguments[] = {"cat", NULL};
    EQUALS(posix_spawnp(&child, "cat", &actions, NULL, arguments, environ), 0);
    close(output.writer);
    EQUALS(outcome(child), 0);
    SAME_TEXT(take(output.reader, 99), "through cat");
    SAME_TEXT(take(output.reader, 99), "");
    EQUALS(posix_spawn(&child, "missing", NULL, NULL, arguments, environ), ENOENT);
    FAILS(wait(NULL), ECHILD);
    return done();
}
