/* misbehave MODE COMMAND...: does something that the doctor should notice, then runs COMMAND. */
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long hardware_random(void) {
    unsigned long value = 0;
    __asm__ volatile("1: rdrand %0; jnc 1b" : "=r"(value) : : "cc");
    return value;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    FILE *file = NULL;
    if (strcmp(argv[1], "print") == 0)
        fprintf(stderr, "session id %lu\n", hardware_random());
    if (strcmp(argv[1], "dawdle") == 0 && puts("waiting") >= 0 && fflush(stdout) == 0)
        usleep(1000 + hardware_random() % 500000);
    if (strcmp(argv[1], "store") == 0 && (file = fopen("session", "w"))) {
        fprintf(file, "%016lx", hardware_random());
        fclose(file);
    }
    if (strcmp(argv[1], "call") == 0)
        syscall(SYS_lookup_dcookie, 0, NULL, 0);
    if (strcmp(argv[1], "quit") == 0)
        return fputs("bad configuration\n", stderr) < 0 ? 2 : 1;
    execv(argv[2], argv + 2);
    return 2;
}
