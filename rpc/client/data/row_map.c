#include "rpc/client/data/row_map.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"

#define SLOTS_MIN 64

static uint64_t hash_of(struct span row)
{
    struct random mixer = { row.len };
    for (uint64_t word; span_take_be64(&row, &word);)
        mixer.state = random_next(&mixer) ^ word;
    uint64_t tail = 0;
    span_put((uint8_t *)&tail, row);
    mixer.state = random_next(&mixer) ^ tail;
    return random_next(&mixer);
}

static struct client_row_entry *slot_of(const struct client_row_map *map, struct span row)
{
    for (uint64_t i = hash_of(row);; i++) {
        struct client_row_entry *slot = &map->slots[i & (map->slot_count - 1)];
        if (slot->row.len == 0 || span_equal(slot->row, row))
            return slot;
    }
}

uint64_t *client_row_map_find(const struct client_row_map *map, struct span row)
{
    if (map->count == 0)
        return NULL;
    struct client_row_entry *slot = slot_of(map, row);
    return slot->row.len == 0 ? NULL : &slot->number;
}

static void grow(struct client_row_map *map)
{
    const struct client_row_map old = *map;
    map->slot_count = MAX(4 * old.slot_count, SLOTS_MIN);
    map->slots = memory_alloc(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].row.len > 0)
            *slot_of(map, old.slots[i].row) = old.slots[i];
    free(old.slots);
}

void client_row_map_add(struct client_row_map *map, struct span row, uint64_t number)
{
    if (2 * map->count >= map->slot_count)
        grow(map);
    struct client_row_entry *slot = slot_of(map, row);
    if (slot->row.len == 0) {
        *slot = (struct client_row_entry){ row, number };
        map->count++;
    }
}

void client_row_map_release(struct client_row_map *map)
{
    free(map->slots);
    *map = (struct client_row_map){ 0 };
}
