/* A request for the list of routes is answered to its end. */
#include "test/sim/support/program.h"

#include <linux/rtnetlink.h>

int main(void) {
    static _Alignas(struct nlmsghdr) char bytes[64 * 1024];
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
    } request = {{sizeof request, RTM_GETROUTE, NLM_F_REQUEST | NLM_F_DUMP, 7, 0}, {0}};
    int fd = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
    EQUALS(send(fd, &request, sizeof request, 0), sizeof request);
    for (;;) {
        ssize_t size = MUST(recv(fd, bytes, sizeof bytes, 0));
        for (struct nlmsghdr *reply = (void *)bytes; NLMSG_OK(reply, size);
             reply = NLMSG_NEXT(reply, size)) {
            REQUIRE(reply->nlmsg_seq == 7);
            if (reply->nlmsg_type == NLMSG_DONE)
                return done();
            REQUIRE(reply->nlmsg_type == RTM_NEWROUTE);
        }
    }
}
