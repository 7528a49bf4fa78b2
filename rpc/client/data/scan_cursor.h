/*
 * A cursor takes a scan through a table's regions, a page at a time. It joins the parts of long
 * rows, and after any fault it opens the scan anew behind the last whole row, so no row is lost or
 * repeated. Once made, it belongs to the event loop.
 */
#ifndef DORSAL_CLIENT_SCAN_CURSOR_H
#define DORSAL_CLIENT_SCAN_CURSOR_H

#include "base/proto/client.pb-c.h"
#include "rpc/client/cluster/route.h"
#include "rpc/client/data/rows.h"

/* A zeroed page is empty. Only the last one can be. */
struct client_page {
    struct arena arena;
    struct dorsal_row *rows;
    size_t row_count;
    bool is_last;
    const struct dorsal_error *error; /* What ended the scan after these rows, or NULL. */
};

struct client_scan_bound {
    struct span row; /* Empty for none. */
    bool is_included;
};

struct client_scan_cursor {
    void (*deliver)(struct client_scan_cursor *cursor); /* The owner then takes the page. */
    struct client_page page;

    struct dorsal_table table;
    struct client_route route;
    struct arena arena;
    Pb__Scan *scan;
    struct client_scan_bound start; /* It moves with the scan. */
    struct buffer start_row;
    struct client_scan_bound stop;
    uint64_t rows_left;

    bool is_open; /* On the server. */
    uint64_t scanner_id;
    uint64_t call_sequence;
    struct buffer partial_cells; /* Of a row that has not ended. */
    uint64_t partial_cell_count;
};

/* Any thread. It leaves deliver to the caller, and holds nothing if it fails. */
bool client_scan_cursor_init(struct client_scan_cursor *cursor, const struct dorsal_table *table,
                             const struct dorsal_scan *scan, struct dorsal_error *error);

/* Fills the page, which is empty, and delivers it. Not after the last. */
void client_scan_cursor_fetch(struct client_scan_cursor *cursor);

/* At any time. It abandons a fetch, and closes the scanner on the server. */
void client_scan_cursor_release(struct client_scan_cursor *cursor);

#endif
