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

/* In the arena. HBase names a server's znodes and its WAL directory by this form of its host. */
const char *host_in_lower_case(const char *host, struct arena *arena);

/* "host,port,startcode", in lower case, in the arena. */
const char *identity_server_name(const struct identity *identity, struct arena *arena);

/* The same of any server. */
const char *server_name_text(const Pb__ServerName *name, struct arena *arena);

/* The reverse. It cuts up and borrows the text. NULL unless that has all three parts. */
Pb__ServerName *server_name_parse(char *text, struct arena *arena);

/* In the arena, but it borrows the host. */
Pb__ServerName *identity_message(const struct identity *identity, struct arena *arena);

#endif
