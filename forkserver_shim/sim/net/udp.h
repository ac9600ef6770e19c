/* udp.h: UDP. Its sockets are reached through fl_udp_protocol. */
#ifndef FL_SIM_NET_UDP_H
#define FL_SIM_NET_UDP_H

#include "sim/sim.h"

/* Frees the datagrams that are on their way. */
void fl_udp_destroy(struct fl_sim *sim);

#endif
