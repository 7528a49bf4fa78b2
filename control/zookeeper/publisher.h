/*
 * Keeps a single node's znodes in a real ZooKeeper: its claim to the parent, and the state of
 * each table. The node serves whether or not ZooKeeper can be reached. These functions are for
 * the main thread, in this order, and what they are given outlives the publisher.
 */
#ifndef DORSAL_ZOOKEEPER_PUBLISHER_H
#define DORSAL_ZOOKEEPER_PUBLISHER_H

#include "control/identity.h"
#include "control/table_states.h"
#include "control/zookeeper/session.h"

struct publisher;

struct publisher *publisher_create(struct zookeeper_session *session, const char *parent,
                                   const struct identity *identity);

/* Fails if another live cluster has the parent. Writes nothing, and needs no cluster id yet. */
bool publisher_check(struct publisher *publisher, struct error *error);

/* Claims the parent, and does so again whenever the claim is lost. */
bool publisher_start(struct publisher *publisher, struct error *error);

/* Becomes the states' mirror, while no other thread uses them. */
void publisher_mirror_tables(struct publisher *publisher, struct table_states *states);

/* After the session has been destroyed. */
void publisher_destroy(struct publisher *publisher);

#endif
