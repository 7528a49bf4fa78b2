#include "control/master/table.h"

#include <stdlib.h>

#include "regionstore/name_messages.h"

struct table *table_create(struct span name, const Pb__TableSchema *descriptor, size_t region_count)
{
    struct table *table = memory_alloc(1, sizeof *table);
    table->name = arena_copy(&table->arena, name);
    table->descriptor = protobuf_pack(&descriptor->base, &table->arena);
    table->is_enabled = true;
    table->regions = memory_alloc(region_count, sizeof *table->regions);
    return table;
}

void table_destroy(struct table *table, struct store *store)
{
    store_unload_regions(store, table->regions, table->region_count);
    while (table->parents != NULL)
        table_drop_parent(&table->parents);
    free(table->regions);
    arena_release(&table->arena);
    free(table);
}

Pb__TableSchema *table_descriptor(const struct table *table, struct arena *arena)
{
    return protobuf_unpack(&pb__table_schema__descriptor, table->descriptor, arena);
}

size_t table_find_region(const struct table *table, struct span encoded_name)
{
    size_t at = 0;
    while (at < table->region_count &&
           !span_equal(table->regions[at]->info.encoded_name, encoded_name))
        at++;
    return at;
}

void table_replace_regions(struct table *table, size_t first, size_t old_count,
                           struct region *const *regions, size_t count)
{
    const size_t later_count = table->region_count - first - old_count;
    table->regions =
        memory_resize(table->regions, table->region_count + count, sizeof *table->regions);
    memmove(&table->regions[first + count], &table->regions[first + old_count],
            later_count * sizeof *table->regions);
    memcpy(&table->regions[first], regions, count * sizeof *regions);
    table->region_count = first + count + later_count;
}

void table_add_parent(struct table *table, const struct parent *parent)
{
    const struct region_info *info = &parent->info;
    struct parent *copy = memory_alloc(1, sizeof *copy);
    copy->info =
        region_info_make(&copy->arena, info->table, info->start_key, info->end_key, info->id);
    copy->merged_row = arena_copy(&copy->arena, parent->merged_row);
    copy->merge_column = arena_copy(&copy->arena, parent->merge_column);
    copy->next = table->parents;
    table->parents = copy;
}

size_t table_count_parents(const struct table *table)
{
    size_t count = 0;
    for (const struct parent *parent = table->parents; parent != NULL; parent = parent->next)
        count++;
    return count;
}

void table_drop_parent(struct parent **link)
{
    struct parent *parent = *link;
    *link = parent->next;
    arena_release(&parent->arena);
    free(parent);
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

void table_set_release(struct table_set *set, struct store *store)
{
    for (size_t i = 0; i < set->count; i++)
        table_destroy(set->tables[i], store);
    free(set->tables);
    *set = (struct table_set){ 0 };
}
