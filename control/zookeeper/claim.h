/*
 * Whose a parent znode is. It belongs to the master and the RegionServers whose ephemeral
 * znodes are under it, and is free once there are none, whatever else they have left.
 *
 * The znodes of a killed server last until its session expires. This server takes them over
 * only if they name its own host and port, which it has bound, and its own cluster id.
 */
#ifndef DORSAL_ZOOKEEPER_CLAIM_H
#define DORSAL_ZOOKEEPER_CLAIM_H

#include "control/identity.h"
#include "control/zookeeper/znode_access.h"

/* Writes nothing. An identity that has no cluster id yet is taken to have the parent's. */
bool claim_check(struct znode_access *access, const char *parent, const struct identity *identity);

/* Makes this server the parent's master, its one RegionServer and the host of its meta. */
bool claim_stake(struct znode_access *access, const char *parent, const struct identity *identity);

#endif
