/* Which tables exist and are enabled: the master publishes it, and any RCU reader may look. */
#ifndef DORSAL_TABLE_STATES_H
#define DORSAL_TABLE_STATES_H

#include <stdatomic.h>

#include "base/rcu.h"
#include "base/span.h"

struct table_state {
    struct span name;
    bool is_enabled;
};

/* One allocation, which never changes. The names follow the array. */
struct table_state_list {
    struct rcu_retired retired;
    size_t count;
    struct table_state tables[]; /* In the order of table_name_compare. */
};

/* Keeps the states somewhere else too, such as in ZooKeeper. */
struct table_mirror {
    /* Waits for no I/O, and only borrows the list. */
    void (*offer)(struct table_mirror *mirror, const struct table_state_list *list);
    void (*await)(struct table_mirror *mirror);
};

/* A zeroed one is ready, and has no tables. */
struct table_states {
    _Atomic(struct table_state_list *) current;
    struct table_mirror *mirror;
};

/* Release it with free(). */
struct table_state_list *table_state_list_copy(const struct table_state *tables, size_t count);

/* One thread at a time. The tables are in order, and are copied. */
void table_states_publish(struct table_states *states, const struct table_state *tables,
                          size_t count);

/* While nothing is being published. The mirror is offered the present states, and all later ones.
 */
void table_states_set_mirror(struct table_states *states, struct table_mirror *mirror);

/* Any thread that may block. Gives the mirror, if there is one, a short time to catch up. */
void table_states_await_mirror(const struct table_states *states);

/* Once no reader is left. */
void table_states_release(struct table_states *states);

/* The list is borrowed until the caller's next quiescent state. */
const struct table_state_list *table_states_read(const struct table_states *states);

/* NULL if there is no such table. */
const struct table_state *table_state_find(const struct table_state_list *list, struct span name);

#endif
