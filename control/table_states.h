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

/* A zeroed one is ready, and has no tables. */
struct table_states {
    _Atomic(struct table_state_list *) current;
};

/* One thread at a time. The tables are in order, and are copied. */
void table_states_publish(struct table_states *states, const struct table_state *tables,
                          size_t count);

/* Once no reader is left. */
void table_states_release(struct table_states *states);

/* The list is borrowed until the caller's next quiescent state. */
const struct table_state_list *table_states_read(const struct table_states *states);

/* NULL if there is no such table. */
const struct table_state *table_state_find(const struct table_state_list *list, struct span name);

#endif
