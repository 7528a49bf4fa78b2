/* Finds a table's regions: the registry says where hbase:meta is, and meta lists them. */
#ifndef DORSAL_CLIENT_REGION_LOOKUP_H
#define DORSAL_CLIENT_REGION_LOOKUP_H

#include "rpc/client/direct/errand.h"

struct client_region {
    struct span name;
    struct span start_key;
    struct span end_key;
    const char *address; /* HOST:PORT of its server. */
};

struct client_region_lookup {
    struct client_errand errand;
    const char *table;
    const char *meta_address;

    /* The result: in key order, covering every key. A table that does not exist has none. */
    struct client_region *regions;
    size_t region_count;
};

/* table outlives the lookup. Release the errand afterwards, however it ends. */
void client_region_lookup_start(struct client_region_lookup *lookup,
                                const struct client_cluster *cluster, const char *table,
                                client_errand_done *done);

/* The region that holds a row, after a lookup that found the table. */
const struct client_region *client_region_of(const struct client_region_lookup *lookup,
                                             struct span row);

#endif
