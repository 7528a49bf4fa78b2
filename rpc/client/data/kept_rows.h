/* The records that have failed and are kept for another try. A zeroed one is empty. */
#ifndef DORSAL_CLIENT_KEPT_ROWS_H
#define DORSAL_CLIENT_KEPT_ROWS_H

#include "base/arena.h"
#include "rpc/client/data/record.h"
#include "rpc/client/data/row_map.h"

struct client_kept_rows {
    struct buffer records;
    struct client_row_map first_sequences;
    struct arena keys;
};

void client_kept_rows_add(struct client_kept_rows *kept, const struct client_record *record);

/* Whether an earlier record of the same row is kept. */
bool client_kept_rows_precede(const struct client_kept_rows *kept,
                              const struct client_record *record);

/* Empties it into a buffer, in order of sequence and with no attempts or time spent. */
struct buffer client_kept_rows_take(struct client_kept_rows *kept);

/* Leaves it empty. */
void client_kept_rows_release(struct client_kept_rows *kept);

#endif
