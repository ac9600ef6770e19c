#include "sim/net/ports.h"

enum { FIRST_EPHEMERAL = 32768, EPHEMERAL_PORTS = 28232 };

static bool covers(const struct fl_socket *socket, const struct in6_addr *own,
                   const struct in6_addr *ip) {
    if (!fl_ip_is_any(own))
        return fl_ip_equal(own, ip);
    if (fl_ip_is_v4(own))
        return fl_ip_is_v4(ip);
    return !fl_ip_is_v4(ip) || !socket->options.values[FL_OPTION_V6_ONLY];
}

static bool both_set(const struct fl_socket *a, const struct fl_socket *b,
                     enum fl_socket_option option) {
    return a->options.values[option] && b->options.values[option];
}

bool fl_port_taken(const struct fl_socket *socket, const struct fl_address *address) {
    FL_EACH (each, &socket->machine->sockets) {
        const struct fl_socket *other = *each;
        if (other == socket || !other->bound || other->protocol != socket->protocol ||
            other->local.port != address->port)
            continue;
        bool overlapping = covers(other, &other->local.ip, &address->ip) ||
                           covers(socket, &address->ip, &other->local.ip);
        bool shared = both_set(socket, other, FL_OPTION_REUSE_PORT) ||
                      (both_set(socket, other, FL_OPTION_REUSE_ADDRESS) && !other->listening);
        if (overlapping && !shared)
            return true;
    }
    return false;
}

static bool in_use(const struct fl_machine *machine, uint16_t port) {
    FL_EACH (socket, &machine->sockets) {
        if ((*socket)->bound && (*socket)->local.port == port)
            return true;
    }
    return false;
}

long fl_port_ensure(struct fl_socket *socket) {
    struct fl_machine *machine = socket->machine;
    for (int tries = 0; !socket->bound && tries < EPHEMERAL_PORTS; tries++) {
        machine->last_port = (machine->last_port + 1) % EPHEMERAL_PORTS;
        socket->local.port = FIRST_EPHEMERAL + machine->last_port;
        socket->bound = !in_use(machine, socket->local.port);
    }
    return socket->bound ? 0 : -EADDRNOTAVAIL;
}

long fl_port_bind(struct fl_socket *socket, struct fl_call *call, struct fl_address *address) {
    if (address->family != socket->domain)
        return socket->domain == AF_INET ? -EAFNOSUPPORT : -EINVAL;
    if (socket->bound || (fl_ip_is_v4(&address->ip) && socket->options.values[FL_OPTION_V6_ONLY]))
        return -EINVAL;
    if (fl_ip_owner(call->machine, &address->ip) != call->machine->index)
        return -EADDRNOTAVAIL;
    if (address->port != 0 && fl_port_taken(socket, address))
        return -EADDRINUSE;
    socket->local = *address;
    socket->bound = address->port != 0;
    return fl_port_ensure(socket);
}

long fl_port_route(struct fl_socket *socket, struct fl_address *to, struct fl_address *from,
                   struct fl_machine **machine) {
    bool v4_through_v6 = socket->type == SOCK_DGRAM && to->family == AF_INET;
    if (to->family != socket->domain && !v4_through_v6)
        return -EAFNOSUPPORT;
    if (fl_ip_is_any(&to->ip))
        to->ip = fl_ip_loopback(fl_ip_is_v4(&to->ip));
    int owner = fl_ip_owner(socket->machine, &to->ip);
    if (owner == FL_NO_ROUTE || (fl_ip_is_v4(&to->ip) && socket->options.values[FL_OPTION_V6_ONLY]))
        return -ENETUNREACH;
    FL_TRY(fl_port_ensure(socket));
    *machine = owner == FL_NO_MACHINE ? NULL : socket->machine->sim->machines.items[owner];
    *from = socket->local;
    if (fl_ip_is_any(&from->ip))
        from->ip = fl_ip_source(socket->machine, &to->ip);
    struct in6_addr outside = fl_ip_of_machine(socket->machine->index, fl_ip_is_v4(&to->ip));
    /* A socket bound to the loopback address cannot send off its machine. */
    return *machine == socket->machine || fl_ip_equal(&from->ip, &outside) ? 0 : -EINVAL;
}

struct fl_socket *fl_port_receiver(const struct fl_machine *machine,
                                   const struct fl_protocol *protocol,
                                   const struct fl_address *from, const struct fl_address *to) {
    struct fl_socket *best = NULL;
    int best_score = 0;
    FL_EACH (each, &machine->sockets) {
        struct fl_socket *socket = *each;
        if (socket->protocol != protocol || !socket->bound || socket->local.port != to->port ||
            !covers(socket, &socket->local.ip, &to->ip) ||
            (socket->type == SOCK_STREAM && !socket->listening))
            continue;
        if (socket->connected &&
            (socket->remote.port != from->port || !fl_ip_equal(&socket->remote.ip, &from->ip)))
            continue;
        int score = 1 + !fl_ip_is_any(&socket->local.ip) + 2 * socket->connected;
        if (score > best_score) {
            best = socket;
            best_score = score;
        }
    }
    return best;
}
