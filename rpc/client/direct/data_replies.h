/* Hand-written readers for the replies to data_requests.h. A malformed reply is an error. */
#ifndef DORSAL_CLIENT_DATA_REPLIES_H
#define DORSAL_CLIENT_DATA_REPLIES_H

#include "base/cell.h"
#include "rpc/client/reply.h"

#define CLIENT_MULTI_PUTS_MAX 65536

/*
 * Counts the row's cells, and stores the first cells_max of them. They borrow
 * from the reply. It also reads the reply to an Increment.
 */
bool client_read_get(const struct client_reply *reply, struct cell *cells, size_t cells_max,
                     size_t *count, struct error *error);

/* True if the server acknowledged the Put. */
bool client_read_put(const struct client_reply *reply, struct error *error);

/* True if it acknowledged each of count Puts, once. Otherwise the error is the first fault. */
bool client_read_multi(const struct client_reply *reply, size_t count, struct error *error);

struct client_scan_page {
    uint64_t scanner_id;
    bool is_open; /* Otherwise the server has closed the scanner, at the end of its rows. */
    size_t row_count;
    uint64_t cell_count;
    struct span cells; /* For cell_decode. */
};

bool client_read_scan(const struct client_reply *reply, struct client_scan_page *page,
                      struct error *error);

#endif
