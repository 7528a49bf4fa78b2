/*
 * Read-copy-update on liburcu's QSBR flavour. A registered thread may follow a
 * published pointer at no cost, but only until its next quiescent state; for an
 * lcore that is the end of the loop's turn. Pointers are published and read
 * with C11 release stores and acquire loads.
 */
#ifndef DORSAL_RCU_H
#define DORSAL_RCU_H

#include <urcu/urcu-qsbr.h>

void rcu_reader_register(void);
void rcu_reader_unregister(void);

/* The calling reader holds no published pointer. */
void rcu_reader_quiescent(void);

/* Around a wait, so that a sleeping reader holds up nobody. */
void rcu_reader_offline(void);
void rcu_reader_online(void);

/* Embedded in an object that readers may still hold when it is unpublished. */
struct rcu_retired {
    struct rcu_head head;
    void (*reclaim)(struct rcu_retired *retired);
};

/* Any thread; never waits. reclaim runs on liburcu's thread once no reader holds the object. */
void rcu_retire(struct rcu_retired *retired, void (*reclaim)(struct rcu_retired *retired));

/* Waits until every reader has been quiescent. Never from a reader. */
void rcu_await_grace_period(void);

/* Waits until all that was retired so far has been reclaimed. Never from an lcore. */
void rcu_await_reclaimed(void);

#endif
