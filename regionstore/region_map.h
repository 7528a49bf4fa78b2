/*
 * The regions that this server serves, by encoded name. Any RCU reader may look
 * one up. One thread at a time changes the map, by publishing a new copy.
 */
#ifndef DORSAL_REGION_MAP_H
#define DORSAL_REGION_MAP_H

#include "regionstore/region.h"

struct region_map;

struct region_map *region_map_create(void);

/* Once no reader is left. */
void region_map_destroy(struct region_map *map);

/* The map retains the regions, which it must not hold yet. */
void region_map_add(struct region_map *map, struct region *const *regions, size_t count);

void region_map_remove(struct region_map *map, struct region *const *regions, size_t count);

/* NULL if there is none. The region is borrowed until the caller's next quiescent state. */
struct region *region_map_find(const struct region_map *map, struct span encoded_name);

#endif
