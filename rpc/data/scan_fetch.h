/* One Scan call's work: filling a reply from a scanner, in slices, on the scanner's home core. */
#ifndef DORSAL_RPC_SCAN_FETCH_H
#define DORSAL_RPC_SCAN_FETCH_H

#include "rpc/data/row_read.h"

struct scan_fetch {
    /* The caller sets these, and zeroes the rest. */
    struct scanner *scanner;
    uint32_t results_max;
    uint32_t rows_max; /* Of complete rows; reaching it ends the scan. 0 for no limit. */
    bool allows_partials;
    uint64_t heartbeat_ns; /* When to reply with whatever there is. 0 for never. */
    bool reports_scan_metrics;
    bool reports_query_metrics;
    size_t result_bytes_max;
    /* Once it has scanned this much, a heartbeat is due. 0 for no meter. */
    uint64_t block_bytes_max;

    uint32_t complete_rows;
    /* Its last batch was marked partial, so HBase counts it only when another row follows. */
    bool has_uncounted_row;
    bool is_heartbeat;
    uint32_t open_result_cells;
    size_t open_result_offset;
    uint32_t result_count;
    struct buffer cell_counts;   /* A uint32_t for each result. */
    struct buffer partial_flags; /* A protobuf_c_boolean for each result. */
    struct buffer block_bytes;   /* For query metrics: the meter, a uint64_t, after each result. */
};

/* Once the caller's fields are set. */
void scan_fetch_begin(struct scan_fetch *fetch, struct call *call);

enum read_status scan_fetch_continue(struct scan_fetch *fetch, struct call *call, uint64_t now_ns,
                                     struct error *error);

/* Describes a finished fetch. The response borrows from it. */
void scan_fetch_report(const struct scan_fetch *fetch, struct call *call,
                       Pb__ScanResponse *response);

void scan_fetch_release(struct scan_fetch *fetch);

#endif
