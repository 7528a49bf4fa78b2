/* The last step of a write: one slice is stamped, logged and stored. For the owner only. */
#ifndef DORSAL_WRITE_SLICE_H
#define DORSAL_WRITE_SLICE_H

#include "regionstore/mutation.h"
#include "regionstore/nonce_table.h"

struct write_slice {
    /* Prepared, and with their reads done. Those with an error are passed over. */
    struct mutation *first;
    struct mutation *end;
    uint64_t call_id;
    int64_t put_floor_ms; /* See mutation_stamp. */
    struct nonce nonce;   /* To be remembered. */

    /* What came of it; zeroed beforehand. */
    size_t cell_count;
    size_t stored_bytes;
    size_t result_bytes;
    enum durability durability; /* The strongest. */
};

/* If it stores anything, that takes the region's next sequence id, which the caller must commit. */
void write_slice_apply(struct write_slice *slice, struct region *region);

#endif
