#include "control/table_states.h"

#include <stdlib.h>

#include "base/memory.h"
#include "regionstore/name_messages.h"

static void reclaim(struct rcu_retired *retired)
{
    free(CONTAINER_OF(retired, struct table_state_list, retired));
}

struct table_state_list *table_state_list_copy(const struct table_state *tables, size_t count)
{
    size_t bytes = sizeof(struct table_state_list) + count * sizeof *tables;
    for (size_t i = 0; i < count; i++)
        bytes += tables[i].name.len;
    struct table_state_list *list = memory_alloc(1, bytes);
    list->count = count;
    uint8_t *names = (uint8_t *)&list->tables[count];
    for (size_t i = 0; i < count; i++) {
        list->tables[i] = tables[i];
        list->tables[i].name.ptr = names;
        names = span_put(names, tables[i].name);
    }
    return list;
}

void table_states_publish(struct table_states *states, const struct table_state *tables,
                          size_t count)
{
    struct table_state_list *list = table_state_list_copy(tables, count);
    struct table_state_list *former = atomic_exchange(&states->current, list);
    if (former != NULL)
        rcu_retire(&former->retired, reclaim);
    if (states->mirror != NULL)
        states->mirror->offer(states->mirror, list);
}

void table_states_set_mirror(struct table_states *states, struct table_mirror *mirror)
{
    states->mirror = mirror;
    mirror->offer(mirror, table_states_read(states));
}

void table_states_await_mirror(const struct table_states *states)
{
    if (states->mirror != NULL)
        states->mirror->await(states->mirror);
}

void table_states_release(struct table_states *states)
{
    free(atomic_exchange(&states->current, NULL));
}

const struct table_state_list *table_states_read(const struct table_states *states)
{
    static const struct table_state_list empty;
    const struct table_state_list *list =
        atomic_load_explicit(&states->current, memory_order_acquire);
    return list == NULL ? &empty : list;
}

static int compare_to_table(const void *name, const void *table)
{
    return table_name_compare(*(const struct span *)name,
                              ((const struct table_state *)table)->name);
}

const struct table_state *table_state_find(const struct table_state_list *list, struct span name)
{
    const struct table_state *found =
        bsearch(&name, list->tables, list->count, sizeof list->tables[0], compare_to_table);
    /* The order takes "default:t" for "t", but only one of them is the table's name. */
    return found != NULL && span_equal(found->name, name) ? found : NULL;
}
