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

/*
 * Leaves the message of a RegionMovedException, which is copied, for two minutes or until
 * the region is added again. A later notice of another region may displace it.
 */
void region_map_note_move(struct region_map *map, struct span encoded_name, const char *notice);

/* For a reader that found no region. False, with the exception, if there is a notice. */
bool region_map_check_not_moved(const struct region_map *map, struct span encoded_name,
                                struct error *error);

#endif
