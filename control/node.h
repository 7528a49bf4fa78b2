/*
 * A node is one running server: it puts the parts together, and takes them apart.
 * Beside the lcores, the store's threads and those of its role (node_role.h) it has
 * these, so that no slow call holds up one of another kind:
 *
 *   control     sums counters and answers the registry; never blocks
 *   status      the calls that wait for nothing
 *   flush-call  waits for the flushes that clients ask for
 *   bulk-load   copies and checks clients' HFiles
 *   cell-codec  four, for compressed cell blocks
 *   zookeeper   with --zookeeper, waits for its answers
 *   supervisor  waits for a signal, and stops the node
 */
#ifndef DORSAL_NODE_H
#define DORSAL_NODE_H

#include "control/command_line.h"
#include "dataplane/eal.h"

/*
 * On the main thread, while it is the only one. Serves until SIGTERM or SIGINT,
 * or until its cluster stops it. False if the node could not start.
 */
bool node_run(struct eal_arguments eal, const struct command_line *line, struct error *error);

#endif
