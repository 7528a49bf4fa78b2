/* Who this start of the server is, as clients are told. It never changes, and owns nothing. */
#ifndef DORSAL_IDENTITY_H
#define DORSAL_IDENTITY_H

#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"

struct identity {
    const char *cluster_id;
    const char *host;
    uint16_t port;
    int64_t start_code; /* The time of the start, in milliseconds. */
};

/* "host,port,startcode", in the arena. */
const char *identity_server_name(const struct identity *identity, struct arena *arena);

/* In the arena, but it borrows the host. */
Pb__ServerName *identity_message(const struct identity *identity, struct arena *arena);

#endif
