/* Where a table's regions were last seen. It belongs to the event loop, and does no I/O. */
#ifndef DORSAL_CLIENT_REGION_CACHE_H
#define DORSAL_CLIENT_REGION_CACHE_H

#include "rpc/client/io/socket.h"

/* A region on a server. It is counted, and only is_stale ever changes. */
struct client_location {
    struct span name;
    struct span start_key;
    struct span end_key; /* Empty for the last region. */
    char address[CLIENT_ADDRESS_BYTES];
    bool is_stale; /* It has left the cache. */
    size_t holder_count;
};

/* Names a region: by a row in it, or by the row that follows one in it. */
struct client_place {
    struct span row;
    bool is_before; /* With an empty row, the last region. */
};

/* A zeroed cache is empty. */
struct client_region_cache {
    struct client_location **locations; /* In key order; they never overlap. */
    size_t count;
};

bool client_location_covers(const struct client_location *location, struct client_place place);

/* NULL is allowed in both. */
struct client_location *client_location_hold(struct client_location *location);
void client_location_release(struct client_location *location);

/* NULL if the region is not known. Hold the location to keep it past a change of the cache. */
struct client_location *client_region_cache_find(const struct client_region_cache *cache,
                                                 struct client_place place);

/* Copies the location, in place of those that it overlaps. */
void client_region_cache_add(struct client_region_cache *cache, const struct client_location *seen);

/* One that is already stale is allowed. */
void client_region_cache_forget(struct client_region_cache *cache,
                                struct client_location *location);

void client_region_cache_release(struct client_region_cache *cache);

#endif
