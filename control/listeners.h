/*
 * The server's two ports, on kernel sockets, on the NIC or on both. They are bound
 * before the data directory is touched, and so before there is anything to accept
 * their connections. All of this is for the main thread, while the loops do not run.
 */
#ifndef DORSAL_LISTENERS_H
#define DORSAL_LISTENERS_H

#include "control/command_line.h"
#include "dataplane/loop.h"
#include "dataplane/transport.h"

struct listeners {
    struct transport *sockets; /* Either may be NULL. */
    struct transport *nic;
    struct endpoint reachable_at; /* Never a wildcard. */

    /* The caller fills these in before the loops run. */
    struct stream_acceptor rpc;
    struct stream_acceptor lookups;
};

/* The struct is zeroed, and stays where it is. Close it whether or not this succeeds. */
bool listeners_open(struct listeners *listeners, const struct command_line *line,
                    struct loop_group *loops, struct error *error);
void listeners_close(struct listeners *listeners);

#endif
