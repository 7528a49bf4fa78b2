#include "regionstore/region_map.h"

#include <stdlib.h>

#include "base/clock.h"

#define MOVE_SLOTS 4096
#define MOVE_REMEMBERED_NS (120 * NS_PER_SECOND)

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

struct move {
    struct rcu_retired retired;
    uint64_t expiry_ns;
    struct span encoded_name; /* It follows the notice. */
    char notice[];
};

struct region_map {
    _Atomic(struct region_table *) table;
    _Atomic(struct move *) moves[MOVE_SLOTS];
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

static const struct move *find_move(const struct region_map *map, struct span encoded_name)
{
    const struct move *move = map->moves[first_slot(encoded_name) % MOVE_SLOTS];
    return move != NULL && span_equal(move->encoded_name, encoded_name) ? move : NULL;
}

static void reclaim_move(struct rcu_retired *retired)
{
    free(CONTAINER_OF(retired, struct move, retired));
}

static void replace_move(struct region_map *map, struct span encoded_name, struct move *move)
{
    struct move *former = atomic_exchange(&map->moves[first_slot(encoded_name) % MOVE_SLOTS], move);
    if (former != NULL)
        rcu_retire(&former->retired, reclaim_move);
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
    for (size_t i = 0; i < MOVE_SLOTS; i++)
        free(map->moves[i]);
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
        if (find_move(map, regions[i]->info.encoded_name) != NULL)
            replace_move(map, regions[i]->info.encoded_name, NULL);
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

void region_map_note_move(struct region_map *map, struct span encoded_name, const char *notice)
{
    const struct span text = span_of(notice, strlen(notice) + 1);
    struct move *move = memory_alloc(1, sizeof *move + text.len + encoded_name.len);
    move->expiry_ns = clock_monotonic_ns() + MOVE_REMEMBERED_NS;
    uint8_t *name = span_put((uint8_t *)move->notice, text);
    span_put(name, encoded_name);
    move->encoded_name = span_of(name, encoded_name.len);
    replace_move(map, encoded_name, move);
}

bool region_map_check_not_moved(const struct region_map *map, struct span encoded_name,
                                struct error *error)
{
    const struct move *move = find_move(map, encoded_name);
    return move == NULL || clock_monotonic_ns() > move->expiry_ns ||
           error_set(error, ERROR_REGION_MOVED, "%s", move->notice);
}
