/* sendmmsg and recvmmsg move several datagrams, and a full receiver drops the excess. */
#include "test/sim/support/program.h"

int main(void) {
    static char bytes[1000];
    int server = bound_socket("127.0.0.1", SOCK_DGRAM);
    int client = MUST(socket(AF_INET, SOCK_DGRAM, 0));
    MUST(connect_to(client, local_address(server)));
    struct iovec pieces[3];
    struct mmsghdr messages[3];
    for (size_t i = 0; i < COUNT(messages); i++) {
        pieces[i] = (struct iovec){bytes, 10};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &pieces[i], .msg_iovlen = 1}};
    }
    EQUALS(sendmmsg(client, messages, 3, 0), 3);
    EQUALS(messages[2].msg_len, 10);
    messages[1].msg_len = 0;
    EQUALS(recvmmsg(server, messages, 2, 0, NULL), 2);
    EQUALS(messages[1].msg_len, 10);
    EQUALS(recvmmsg(server, messages, 3, MSG_WAITFORONE, NULL), 1);

    MUST(set_option(server, SOL_SOCKET, SO_RCVBUF, 8000));
    for (int i = 0; i < 100; i++)
        MUST(write(client, bytes, sizeof bytes));
    await(server, POLLIN);
    pause_ms(10);
    int kept = 0;
    while (recv(server, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        kept++;
    CHECK(kept > 0 && kept < 100);
    return done();
}
