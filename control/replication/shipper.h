/*
 * A shipper is the thread that works through one lane. It has one batch under way at a time, which
 * keeps each region's order, and reads the next meanwhile. After a failure, or a change of the
 * peer, it drops what it has read and starts again from the last acknowledged position.
 *
 * It ends when interrupted, or with the last log of a claimed queue. Then it sets the lane's
 * has_shipper_ended, and wakes the ledger.
 */
#ifndef DORSAL_SHIPPER_H
#define DORSAL_SHIPPER_H

#include "control/replication/queues.h"

/* All three are called under the replication's lock. The thread takes the caller's CPUs. */
struct shipper *shipper_start(struct replication *replication, struct lane *lane);
void shipper_interrupt(struct shipper *shipper);

/* Once it has ended. */
void shipper_destroy(struct shipper *shipper);

#endif
