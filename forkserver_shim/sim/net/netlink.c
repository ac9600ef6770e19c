/* As much of rtnetlink as getifaddrs, getaddrinfo and Go need to list a machine's interfaces. */
#include "sim/net/socket.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <poll.h>
#include <string.h>

enum { LOOPBACK = 1, ETHERNET = 2, V4_AT = 12 };

struct reply {
    const struct fl_socket *socket;
    struct nlmsghdr request;
    struct fl_buffer body, all;
};

static void add_attribute(struct reply *reply, unsigned short type, const void *value,
                          size_t size) {
    const char padding[RTA_ALIGNTO] = {0};
    struct rtattr header = {(unsigned short)RTA_LENGTH(size), type};
    fl_buffer_append(&reply->body, &header, sizeof header);
    fl_buffer_append(&reply->body, value, size);
    fl_buffer_append(&reply->body, padding, RTA_ALIGN(size) - size);
}

static void finish_message(struct reply *reply, uint16_t type) {
    struct nlmsghdr header = {NLMSG_LENGTH(reply->body.size), type, NLM_F_MULTI,
                              reply->request.nlmsg_seq, reply->socket->local.port};
    fl_buffer_append(&reply->all, &header, sizeof header);
    fl_buffer_append(&reply->all, reply->body.data, reply->body.size);
    fl_buffer_free(&reply->body);
}

static void add_link(struct reply *reply, int index) {
    bool loopback = index == LOOPBACK;
    const char *name = loopback ? "lo" : "eth0";
    uint32_t mtu = loopback ? 65536 : 1500;
    uint8_t hardware[6] = {0};
    hardware[0] = loopback ? 0 : 2;
    hardware[5] = loopback ? 0 : (uint8_t)(reply->socket->machine->index + 1);
    struct ifinfomsg link = {.ifi_type = loopback ? ARPHRD_LOOPBACK : ARPHRD_ETHER,
                             .ifi_index = index,
                             .ifi_flags = IFF_UP | IFF_RUNNING | (loopback ? IFF_LOOPBACK : 0)};
    fl_buffer_append(&reply->body, &link, sizeof link);
    add_attribute(reply, IFLA_IFNAME, name, strlen(name) + 1);
    add_attribute(reply, IFLA_MTU, &mtu, sizeof mtu);
    add_attribute(reply, IFLA_ADDRESS, hardware, sizeof hardware);
    finish_message(reply, RTM_NEWLINK);
}

static void add_address(struct reply *reply, int index, bool v4) {
    bool loopback = index == LOOPBACK;
    struct in6_addr ip =
        loopback ? fl_ip_loopback(v4) : fl_ip_of_machine(reply->socket->machine->index, v4);
    static const uint8_t prefixes[2][2] = {{120, 24}, {128, 8}};
    struct ifaddrmsg address = {v4 ? AF_INET : AF_INET6, prefixes[loopback][v4], IFA_F_PERMANENT,
                                loopback ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE, (uint32_t)index};
    size_t start = v4 ? V4_AT : 0;
    fl_buffer_append(&reply->body, &address, sizeof address);
    add_attribute(reply, IFA_ADDRESS, ip.s6_addr + start, sizeof ip - start);
    if (v4)
        add_attribute(reply, IFA_LOCAL, ip.s6_addr + start, sizeof ip - start);
    finish_message(reply, RTM_NEWADDR);
}

static long bind_netlink(struct fl_socket *socket, struct fl_call *call,
                         struct fl_address *address) {
    (void)call, (void)address;
    socket->local.port = (uint16_t)socket->pid;
    return 0;
}

static long write_netlink(struct fl_file *file, struct fl_transfer *transfer) {
    struct fl_socket *socket = fl_socket_of(file);
    struct reply reply = {.socket = socket};
    if (transfer->size <= sizeof reply.request)
        return -EINVAL;
    memcpy(&reply.request, transfer->bytes, sizeof reply.request);
    int type = reply.request.nlmsg_type;
    char family = transfer->bytes[sizeof reply.request];
    /* The list of routes is empty: none leads out of the cluster. */
    bool known = type == RTM_GETLINK || type == RTM_GETADDR || type == RTM_GETROUTE;
    if (!known || !(reply.request.nlmsg_flags & NLM_F_DUMP))
        return fl_unmodelled(socket->machine, EOPNOTSUPP, "netlink request %d", type);
    if (fl_inbox_room(socket) == 0)
        return -ENOBUFS;
    bind_netlink(socket, NULL, NULL);
    for (int index = LOOPBACK; index <= ETHERNET; index++) {
        if (type == RTM_GETLINK)
            add_link(&reply, index);
        if (type == RTM_GETADDR && family != AF_INET6)
            add_address(&reply, index, true);
        if (type == RTM_GETADDR && family != AF_INET)
            add_address(&reply, index, false);
    }
    fl_buffer_append(&reply.body, &(int){0}, sizeof(int));
    finish_message(&reply, NLMSG_DONE);
    fl_inbox_add(socket, (struct fl_message){.bytes = reply.all, .from.family = AF_NETLINK});
    return (long)transfer->size;
}

static long read_netlink(struct fl_file *file, struct fl_transfer *transfer) {
    struct fl_socket *socket = fl_socket_of(file);
    return socket->inbox.count > 0 ? fl_inbox_read(socket, transfer) : -EAGAIN;
}

static uint32_t poll_netlink(struct fl_file *file) {
    return POLLOUT | (fl_socket_of(file)->inbox.count > 0 ? POLLIN : 0);
}

const struct fl_protocol fl_netlink_protocol = {
    .file = {.name = "socket",
             .mode = S_IFSOCK | 0777,
             .read = read_netlink,
             .write = write_netlink,
             .poll = poll_netlink,
             .release = fl_socket_release},
    .bind = bind_netlink,
};
