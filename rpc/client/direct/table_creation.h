/* Creates a table: finds the master, asks it, and polls until its procedure has finished. */
#ifndef DORSAL_CLIENT_TABLE_CREATION_H
#define DORSAL_CLIENT_TABLE_CREATION_H

#include "rpc/client/direct/errand.h"

struct client_table_plan {
    const Pb__TableSchema *schema;
    ProtobufCBinaryData *split_keys;
    size_t split_key_count;
};

struct client_table_creation {
    struct client_errand errand;
    struct client_table_plan plan;
    const char *master_address;
    uint64_t procedure_id;
    struct task poll_task;
};

/*
 * What the plan points to outlives the errand. Release the errand once it is
 * done, or once the transport runs no more tasks.
 */
void client_table_creation_start(struct client_table_creation *creation,
                                 const struct client_cluster *cluster,
                                 struct client_table_plan plan, client_errand_done *done);

#endif
