/* Finds the stats socket of a dorsald on this machine, where DPDK's rules put it. */
#ifndef DORSAL_CTL_FIND_SERVER_H
#define DORSAL_CTL_FIND_SERVER_H

#include "tools/dorsalctl/cli/command.h"
#include "tools/dorsalctl/monitor/stats_socket.h"

struct local_server {
    struct stats_socket socket; /* The caller closes it. */
    const char *path;           /* In the invocation's arena. */
    unsigned timeout_s;
};

/* Obeys --file-prefix and --timeout. Complains unless there is just one such server. */
enum outcome find_server(struct invocation *call, struct local_server *server);

#endif
