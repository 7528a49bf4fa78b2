/* The calls that flush a region, roll the WALs or clear the cache. For any worker. */
#ifndef DORSAL_HOST_FLUSH_SERVICE_H
#define DORSAL_HOST_FLUSH_SERVICE_H

#include "control/host/host.h"

struct families {
    const ProtobufCBinaryData *names;
    size_t count;
};

/* The region must have them. Its families share a memstore, so all are flushed. */
bool host_flush_families(struct host *host, struct region *region, struct families families,
                         struct error *error);

#endif
