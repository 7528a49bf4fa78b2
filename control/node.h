/*
 * A node is one running server: it puts the parts together, and takes them apart.
 * Beside the lcores and the store's threads it has these, so that no slow call
 * holds up one of another kind:
 *
 *   control     sums counters and answers the registry; never blocks
 *   master      recovery and schema changes
 *   status      the master's calls that wait for nothing
 *   reshape     splits, merges and the janitor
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
 * On the main thread, while it is the only one. Serves until SIGTERM or SIGINT.
 * False if the node could not start.
 */
bool node_run(struct eal_arguments eal, const struct command_line *line, struct error *error);

#endif
