#include "sim/net/network.h"

#include "sim/machine.h"
#include "sim/net/connection.h"
#include "sim/net/udp.h"

#include <stdlib.h>

enum { LATENCY_NS_MIN = 100000, LATENCY_NS_MAX = 500000 };

struct fl_link *fl_network_link(const struct fl_machine *from, const struct fl_machine *to) {
    struct fl_network *network = &from->sim->network;
    if (!to || from->side == to->side)
        return &network->healthy;
    if (!network->links[from->side])
        network->links[from->side] = fl_alloc(FL_SIM_MACHINES_MAX * sizeof(struct fl_link));
    return &network->links[from->side][to->side];
}

bool fl_network_reaches(const struct fl_machine *from, const struct fl_machine *to) {
    return to && to->on && !fl_network_link(from, to)->faults.blocked;
}

int64_t fl_network_latency(struct fl_machine *from, const struct fl_machine *to) {
    if (from == to)
        return 0;
    return (int64_t)fl_rng_between(&from->random[FL_SIM_LATENCY], LATENCY_NS_MIN, LATENCY_NS_MAX);
}

int64_t fl_link_arrival(struct fl_link *link, int64_t healthy_arrival, size_t size) {
    if (link->faults.bytes_per_second <= 0)
        return healthy_arrival + link->faults.delay_ns;
    link->busy_until = FL_MAX(link->busy_until, healthy_arrival) +
                       (int64_t)size * FL_SECOND / link->faults.bytes_per_second;
    return link->busy_until + link->faults.delay_ns;
}

struct fl_link_faults fl_sim_link(const struct fl_sim *sim, int from, int to) {
    return fl_network_link(fl_machine_at(sim, from), fl_machine_at(sim, to))->faults;
}

void fl_sim_set_link(struct fl_sim *sim, int from, int to, struct fl_link_faults faults) {
    struct fl_link *link = fl_network_link(fl_machine_at(sim, from), fl_machine_at(sim, to));
    if (link == &sim->network.healthy)
        return;
    bool retimed = link->faults.delay_ns != faults.delay_ns ||
                   link->faults.bytes_per_second != faults.bytes_per_second;
    link->faults = faults;
    if (retimed) {
        link->busy_until = sim->agenda.now;
        fl_connections_retime(sim, link);
    }
}

void fl_network_destroy(struct fl_sim *sim) {
    fl_connections_destroy(sim);
    fl_udp_destroy(sim);
    for (size_t i = 0; i < FL_COUNT(sim->network.links); i++)
        free(sim->network.links[i]);
}
