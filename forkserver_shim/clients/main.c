/* faultline-client SETTINGS: the shipped client, which the workload starts in the simulation. */
#include "clients/configured.h"

#include <stdio.h>

int main(int argc, char **argv) {
    struct fl_configured *client = argc == 2 ? fl_configured_create(argv[1]) : NULL;
    if (!client) {
        fputs("faultline-client is started by faultline, with settings from target.yaml\n", stderr);
        return 2;
    }
    int status = fl_client_serve(fl_configured_handle, client);
    fl_configured_destroy(client);
    return status;
}
