#include "rpc/client/data/kept_rows.h"

#include <stdlib.h>

void client_kept_rows_add(struct client_kept_rows *kept, const struct client_record *record)
{
    client_record_append(&kept->records, record);
    const struct span row = client_record_row(record);
    uint64_t *first = client_row_map_find(&kept->first_sequences, row);
    if (first == NULL)
        client_row_map_add(&kept->first_sequences, arena_copy(&kept->keys, row), record->sequence);
    else
        *first = MIN(*first, record->sequence);
}

bool client_kept_rows_precede(const struct client_kept_rows *kept,
                              const struct client_record *record)
{
    const uint64_t *first = client_row_map_find(&kept->first_sequences, client_record_row(record));
    return first != NULL && *first < record->sequence;
}

static int compare_sequences(const void *a, const void *b)
{
    const uint64_t left = (*(const struct client_record *const *)a)->sequence;
    const uint64_t right = (*(const struct client_record *const *)b)->sequence;
    return (left > right) - (left < right);
}

struct buffer client_kept_rows_take(struct client_kept_rows *kept)
{
    struct span rest = buffer_span(&kept->records);
    struct client_record **records =
        ARENA_NEW(&kept->keys, struct client_record *, rest.len / sizeof **records);
    size_t count = 0;
    while (rest.len > 0)
        records[count++] = client_record_take(&rest);
    qsort(records, count, sizeof *records, compare_sequences);

    struct buffer sorted = { 0 };
    for (size_t i = 0; i < count; i++) {
        records[i]->attempts = 0;
        records[i]->deadline_ns = 0;
        client_record_append(&sorted, records[i]);
    }
    client_kept_rows_release(kept);
    return sorted;
}

void client_kept_rows_release(struct client_kept_rows *kept)
{
    buffer_release(&kept->records);
    client_row_map_release(&kept->first_sequences);
    arena_release(&kept->keys);
}
