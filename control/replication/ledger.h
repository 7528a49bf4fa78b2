/*
 * The ledger is the duty that makes ZooKeeper say what queues.h says, and acts on what it has
 * recorded: it admits new WALs, forgets shipped ones, and starts and clears away shippers.
 * So an outage of ZooKeeper stops no shipper, and whatever was missed is made up for afterwards.
 */
#ifndef DORSAL_REPLICATION_LEDGER_H
#define DORSAL_REPLICATION_LEDGER_H

#include "control/replication/queues.h"

/* A zookeeper_duty's run, for the replication's duty. */
bool ledger_run(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                struct error *error);

/* On the session's thread. Fails unless this single node is the one registered under its parent. */
bool ledger_check_parent(const struct replication *replication, struct replication_znodes *znodes);

/* Under the lock. Wakes the ledger, and returns the number of the change that was just made. */
uint64_t ledger_note_change(struct replication *replication);

/* Under the lock, which it gives up meanwhile. Waits for all changes so far to be recorded. */
bool ledger_await(struct replication *replication, uint64_t wait_ns, struct error *error);

/* Under the lock. Frees the shippers that have ended, and returns whether any other is left. */
bool ledger_reap_shippers(struct peer *peer);

/* Runs the function on the session's thread, between runs of the ledger, and waits for it. */
typedef bool ledger_errand(struct replication *replication, struct replication_znodes *znodes,
                           const void *argument);
bool ledger_send_errand(struct replication *replication, ledger_errand *function,
                        const void *argument, struct error *error);

#endif
