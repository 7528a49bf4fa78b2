/* A number for each of some rows. It borrows their keys. A zeroed map is empty. */
#ifndef DORSAL_CLIENT_ROW_MAP_H
#define DORSAL_CLIENT_ROW_MAP_H

#include "base/span.h"

struct client_row_entry {
    struct span row; /* Empty in a free slot. */
    uint64_t number;
};

struct client_row_map {
    struct client_row_entry *slots;
    size_t slot_count; /* A power of two. */
    size_t count;
};

/* The row's number, until the next addition; or NULL. */
uint64_t *client_row_map_find(const struct client_row_map *map, struct span row);

/* Does nothing if the row, which is not empty, is there already. */
void client_row_map_add(struct client_row_map *map, struct span row, uint64_t number);

/* Leaves it empty. */
void client_row_map_release(struct client_row_map *map);

#endif
