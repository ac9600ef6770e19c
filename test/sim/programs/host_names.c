/* The C library resolves localhost, and finds the host's name, its user and its interfaces. */
#include "test/sim/support/program.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/utsname.h>

static bool has_loopback_interface(void) {
    struct ifaddrs *interfaces = NULL;
    bool found = false;
    MUST(getifaddrs(&interfaces));
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        found |= each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
                 each->ifa_flags & IFF_LOOPBACK && strcmp(each->ifa_name, "lo") == 0;
    freeifaddrs(interfaces);
    return found;
}

int main(void) {
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    REQUIRE(getaddrinfo("localhost", "8080", &hints, &found) == 0);
    struct address address = {.v4 = *(struct sockaddr_in *)found->ai_addr};
    SAME_TEXT(host_of(address), "127.0.0.1");
    EQUALS(port_of(address), 8080);
    freeaddrinfo(found);

    char name[256];
    struct utsname system;
    EQUALS(gethostname(name, sizeof name), 0);
    EQUALS(uname(&system), 0);
    CHECK(name[0] && strcmp(name, system.nodename) == 0);
    SAME_TEXT(system.sysname, "Linux");
    SAME_TEXT(system.machine, "x86_64");
    CHECK(atoi(system.release) >= 4);
    CHECK(getpwuid(0) != NULL);
    CHECK(has_loopback_interface());
    return done();
}
