#include "peers.h"

#include "targets/raftkv/system.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

static const char *hosts[NODES + 1];
static struct sockaddr_in addresses[NODES + 1];
static uint32_t own_number;
static int endpoint;

bool peers_parse(char *list) {
    for (int node = 1; node <= NODES; node++) {
        hosts[node] = strsep(&list, ",");
        if (!hosts[node] || inet_pton(AF_INET, hosts[node], &addresses[node].sin_addr) != 1)
            return false;
    }
    return !list;
}

int peers_open(uint32_t self, uint16_t port) {
    own_number = self;
    for (int node = 1; node <= NODES; node++) {
        addresses[node].sin_family = AF_INET;
        addresses[node].sin_port = htons(port);
    }
    endpoint = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (endpoint < 0 || bind(endpoint, (struct sockaddr *)&addresses[self], sizeof *addresses) != 0)
        die("cannot listen for peers on %s:%u: %s", hosts[self], port, strerror(errno));
    return endpoint;
}

const char *peers_host(uint32_t node) {
    return hosts[node];
}

void peers_send(uint32_t node, struct message message) {
    message.from = own_number;
    /* A failure is one more way to lose a message. */
    sendto(endpoint, &message, sizeof message, 0, (struct sockaddr *)&addresses[node],
           sizeof *addresses);
}

void peers_answer(struct message request, enum message_type type) {
    request.type = type;
    peers_send(request.from, request);
}

bool peers_receive(struct message *message) {
    return recv(endpoint, message, sizeof *message, 0) == sizeof *message &&
           message->type >= PREPARE && message->type <= ADOPTED && message->from >= 1 &&
           message->from <= NODES && message->shard < SHARDS && message->owner <= NODES;
}
