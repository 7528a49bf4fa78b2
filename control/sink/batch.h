/*
 * A batch applies the edits of one ReplicateWALEntry call. It checks them all first, so a malformed
 * request changes nothing. Then it feeds them, a window at a time, to a pipeline for each table,
 * which keeps each row's order. It belongs to the client's event loop.
 */
#ifndef DORSAL_SINK_BATCH_H
#define DORSAL_SINK_BATCH_H

#include "base/arena.h"
#include "control/sink/edit_reader.h"
#include "rpc/client/data/record.h"

/* With more tables, or lists of cluster ids, it waits until the earlier ones' edits are applied. */
#define BATCH_TABLES_MAX 256
#define BATCH_ORIGINS_MAX 256

/* Its owner sets the fields up to deadline_ns, and zeroes the rest. */
struct sink_batch {
    /* Comes later, never from within a function below. It may free the batch. */
    void (*done)(struct sink_batch *batch);
    struct dorsal *connection;
    struct span request;
    struct span cells;
    /* Nothing is fed after it, as the source sends it all again. 0 for none. */
    uint64_t deadline_ns;

    /* For done. */
    bool has_failed;
    struct error error;
    uint64_t cell_count;
    uint64_t cell_bytes;
    struct edit_reader reader;

    struct edit next_edit;
    bool has_next_edit;
    struct arena arena; /* Of the tables and the origins. */
    struct batch_table *tables[BATCH_TABLES_MAX];
    size_t table_count;
    struct span origins[BATCH_ORIGINS_MAX];
    size_t origin_count;
    struct task task;
    bool is_task_queued;
};

void sink_batch_start(struct sink_batch *batch);

/* Fails a started batch without waiting for the calls that it has made. */
void sink_batch_abort(struct sink_batch *batch, const struct error *error);

#endif
