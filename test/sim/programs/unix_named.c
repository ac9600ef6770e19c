/* A Unix socket is found by its file or its abstract name, and knows its peer's process. */
#include "test/sim/support/program.h"

#include <stddef.h>
#include <sys/un.h>

static struct address named(const char *name) {
    struct address address = {.size = offsetof(struct sockaddr_un, sun_path) + strlen(name)};
    struct sockaddr_un *local = (struct sockaddr_un *)&address.storage;
    local->sun_family = AF_UNIX;
    memcpy(local->sun_path, name, strlen(name));
    if (name[0] == '@')
        local->sun_path[0] = '\0';
    return address;
}

static int new_socket(void) {
    return MUST(socket(AF_UNIX, SOCK_STREAM, 0));
}

static void serves_at(struct address address) {
    int listener = new_socket();
    EQUALS(bind_to(listener, address), 0);
    FAILS(bind_to(new_socket(), address), EADDRINUSE);
    FAILS(connect_to(new_socket(), address), ECONNREFUSED);
    EQUALS(listen(listener, 1), 0);
    int client = tcp_client(listener);
    int server = MUST(accept(listener, NULL, NULL));
    put(client, "hello");
    SAME_TEXT(take(server, 9), "hello");
    EQUALS(peer_address(server).size, sizeof(sa_family_t));
    struct address peer = peer_address(client);
    CHECK(memcmp(&peer, &address, address.size) == 0);
    struct ucred credentials;
    MUST(getsockopt(server, SOL_SOCKET, SO_PEERCRED, &credentials,
                    &(socklen_t){sizeof credentials}));
    CHECK(credentials.pid == getpid() && credentials.uid == getuid());
    close(listener);
    FAILS(connect_to(new_socket(), address), ECONNREFUSED);
}

int main(void) {
    FAILS(connect_to(new_socket(), named("socket")), ENOENT);
    FAILS(bind_to(new_socket(), named("missing/socket")), ENOENT);
    serves_at(named("socket"));
    CHECK(S_ISSOCK(status_of("socket").st_mode));
    FAILS(open("socket", O_RDONLY), ENXIO);
    FAILS(bind_to(new_socket(), named("socket")), EADDRINUSE);
    MUST(unlink("socket"));
    EQUALS(bind_to(new_socket(), named("socket")), 0);

    char name[64];
    snprintf(name, sizeof name, "@faultline-test-%d-%lx", getpid(), now_ns(CLOCK_REALTIME));
    serves_at(named(name));
    return done();
}
