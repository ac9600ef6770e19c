/* A bug for ASan to report. */
#include <stdlib.h>

int main(void) {
    char *volatile memory = calloc(1, 1);
    free(memory);
    // cppcheck-suppress deallocuse
    return *memory; /* NOLINT(clang-analyzer-unix.Malloc) */
}
