/* Replication's part of a member's load, which the shell's status 'replication' shows. */
#ifndef DORSAL_MEMBER_REPLICATION_LOAD_H
#define DORSAL_MEMBER_REPLICATION_LOAD_H

#include "base/proto/cluster.pb-c.h"
#include "control/node_role.h"

/* Any worker. What it adds lives in the arena. */
void replication_load_add(Pb__ServerLoad *load, const struct node *node, struct arena *arena);

#endif
