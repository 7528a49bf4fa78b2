#include "control/master/table.h"

#include <stdlib.h>

#include "regionstore/name_messages.h"

struct table *table_create(struct span name, const Pb__TableSchema *descriptor, size_t region_count)
{
    struct table *table = memory_alloc(1, sizeof *table);
    table->name = arena_copy(&table->arena, name);
    table->descriptor = protobuf_pack(&descriptor->base, &table->arena);
    table->is_enabled = true;
    table->region_count = region_count;
    table->regions = ARENA_NEW(&table->arena, struct region *, region_count);
    return table;
}

void table_destroy(struct table *table)
{
    for (size_t i = 0; i < table->region_count; i++)
        region_release(table->regions[i]);
    arena_release(&table->arena);
    free(table);
}

Pb__TableSchema *table_descriptor(const struct table *table, struct arena *arena)
{
    return protobuf_unpack(&pb__table_schema__descriptor, table->descriptor, arena);
}

void table_open_regions(const struct table *table)
{
    for (size_t i = 0; i < table->region_count; i++)
        region_open(table->regions[i]);
}

void table_close_regions(const struct table *table)
{
    for (size_t i = 0; i < table->region_count; i++)
        region_close(table->regions[i]);
}

/* The index of the first table that does not sort before the name. */
static size_t position_of(const struct table_set *set, struct span name)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (table_name_compare(set->tables[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct table *table_set_find(const struct table_set *set, struct span name)
{
    const size_t at = position_of(set, name);
    return at < set->count && span_equal(set->tables[at]->name, name) ? set->tables[at] : NULL;
}

void table_set_add(struct table_set *set, struct table *table)
{
    const size_t at = position_of(set, table->name);
    set->tables = memory_resize(set->tables, set->count + 1, sizeof *set->tables);
    memmove(&set->tables[at + 1], &set->tables[at], (set->count - at) * sizeof *set->tables);
    set->tables[at] = table;
    set->count++;
}

void table_set_remove(struct table_set *set, const struct table *table)
{
    const size_t at = position_of(set, table->name);
    assert(at < set->count && set->tables[at] == table);
    set->count--;
    memmove(&set->tables[at], &set->tables[at + 1], (set->count - at) * sizeof *set->tables);
}

void table_set_release(struct table_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        table_destroy(set->tables[i]);
    free(set->tables);
    *set = (struct table_set){ 0 };
}
