/* A threaded echo server and its clients. It is built as a static binary and with ASan. */
#include "test/sim/support/program.h"

enum { CLIENTS = 4, ROUNDS = 10 };
static int listener;

static void *serve(void *unused) {
    int fd = MUST(accept(listener, NULL, NULL));
    for (const char *text; *(text = take(fd, 99));)
        put(fd, text);
    close(fd);
    return unused;
}

static void *converse(void *echoed) {
    int fd = tcp_client(listener);
    for (int round = 0; round < ROUNDS; round++) {
        char *message = NULL;
        MUST(asprintf(&message, "round %d", round));
        put(fd, message);
        *(int *)echoed += strcmp(take(fd, 99), message) == 0;
        free(message);
        pause_ms(1);
    }
    close(fd);
    return NULL;
}

int main(void) {
    pthread_t servers[CLIENTS];
    pthread_t clients[CLIENTS];
    int echoed[CLIENTS] = {0};
    listener = tcp_listener();
    for (int i = 0; i < CLIENTS; i++) {
        servers[i] = start_thread(serve, NULL);
        clients[i] = start_thread(converse, &echoed[i]);
    }
    for (int i = 0; i < CLIENTS; i++) {
        join_thread(clients[i]);
        EQUALS(echoed[i], ROUNDS);
    }
    for (int i = 0; i < CLIENTS; i++)
        join_thread(servers[i]);
    return done();
}
