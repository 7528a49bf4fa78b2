/*
 * HBase's priority function, and the queue that follows from it. It reads the few
 * fields that it needs off the wire, since a call is not decoded until it runs. A
 * malformed request goes to a general queue, and fails when it gets there.
 */
#ifndef DORSAL_RPC_PRIORITY_H
#define DORSAL_RPC_PRIORITY_H

#include "rpc/call.h"

struct placement {
    enum queue_kind queue;
    uint64_t scanner_calls; /* How many its scanner has had before, if it says. */
};

/* On the connection's core, once the call has its type and parameter. */
struct placement priority_place(const struct call *call, const struct request_header *header);

/* The region that a data call names, or the first of a Multi's. Empty if there is none. */
struct span call_region_name(const struct call *call);

#endif
