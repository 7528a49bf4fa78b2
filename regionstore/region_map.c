#include "regionstore/region_map.h"

#include <stdlib.h>

/* One published copy: an open-addressed table that is at most half full. */
struct region_table {
    size_t mask;
    size_t count;
    struct rcu_retired retired;
    /* Released with this table, since its readers may retain them until then. */
    struct region **removed;
    size_t removed_count;
    struct region *slots[];
};

struct region_map {
    _Atomic(struct region_table *) table;
};

/* An encoded name is a hash already, in hexadecimal digits. */
static size_t first_slot(struct span encoded_name)
{
    if (encoded_name.len < sizeof(uint64_t))
        return 0;
    return (load_be64(encoded_name.ptr) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static size_t find_slot(const struct region_table *table, struct span encoded_name)
{
    for (size_t index = first_slot(encoded_name);; index++) {
        const struct region *region = table->slots[index & table->mask];
        if (region == NULL || span_equal(region->info.encoded_name, encoded_name))
            return index & table->mask;
    }
}

static struct region_table *create_table(size_t region_count)
{
    size_t slot_count = 2;
    while (slot_count < 2 * region_count)
        slot_count *= 2;
    struct region_table *table =
        memory_alloc_lines(1, sizeof *table + slot_count * sizeof table->slots[0]);
    table->mask = slot_count - 1;
    return table;
}

static void insert(struct region_table *table, struct region *region)
{
    table->slots[find_slot(table, region->info.encoded_name)] = region;
    table->count++;
}

static void reclaim_table(struct rcu_retired *retired)
{
    struct region_table *table = CONTAINER_OF(retired, struct region_table, retired);
    for (size_t i = 0; i < table->removed_count; i++)
        region_release(table->removed[i]);
    free(table->removed);
    free(table);
}

static struct region_table *current_table(const struct region_map *map)
{
    return atomic_load_explicit(&map->table, memory_order_acquire);
}

static void publish(struct region_map *map, struct region_table *table)
{
    rcu_retire(&atomic_exchange(&map->table, table)->retired, reclaim_table);
}

struct region_map *region_map_create(void)
{
    struct region_map *map = memory_alloc_lines(1, sizeof *map);
    atomic_init(&map->table, create_table(0));
    return map;
}

void region_map_destroy(struct region_map *map)
{
    /* Former tables may still have regions to release. */
    rcu_await_reclaimed();
    struct region_table *table = current_table(map);
    for (size_t i = 0; i <= table->mask; i++)
        if (table->slots[i] != NULL)
            region_release(table->slots[i]);
    free(table);
    free(map);
}

void region_map_add(struct region_map *map, struct region *const *regions, size_t count)
{
    const struct region_table *old = current_table(map);
    struct region_table *table = create_table(old->count + count);
    for (size_t i = 0; i <= old->mask; i++)
        if (old->slots[i] != NULL)
            insert(table, old->slots[i]);
    for (size_t i = 0; i < count; i++) {
        region_retain(regions[i]);
        insert(table, regions[i]);
    }
    publish(map, table);
}

void region_map_remove(struct region_map *map, struct region *const *regions, size_t count)
{
    struct region_table *old = current_table(map);
    bool *is_removed = memory_alloc(old->mask + 1, sizeof *is_removed);
    for (size_t i = 0; i < count; i++)
        is_removed[find_slot(old, regions[i]->info.encoded_name)] = true;

    struct region_table *table = create_table(old->count);
    old->removed = memory_alloc(count, sizeof *old->removed);
    for (size_t i = 0; i <= old->mask; i++) {
        if (old->slots[i] != NULL && is_removed[i])
            old->removed[old->removed_count++] = old->slots[i];
        else if (old->slots[i] != NULL)
            insert(table, old->slots[i]);
    }
    free(is_removed);
    publish(map, table);
}

struct region *region_map_find(const struct region_map *map, struct span encoded_name)
{
    const struct region_table *table = current_table(map);
    return table->slots[find_slot(table, encoded_name)];
}
