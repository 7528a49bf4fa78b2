#include "rpc/metering/hot_rows.h"

#include <stdlib.h>

#include "base/memory.h"
#include "regionstore/row_key.h"

/* The gap is set for so many samples in a period, and doubles whenever there are twice that. */
#define SAMPLES_PER_PERIOD 4096

void hot_rows_init(struct hot_rows *hot, bool is_enabled, uint64_t seed)
{
    *hot = (struct hot_rows){
        .accesses_to_skip = is_enabled ? 0 : UINT64_MAX,
        .mean_gap = 1,
        .random = { seed },
        .current = memory_alloc_lines(1, sizeof *hot->current),
        .of_last_period = memory_alloc_lines(1, sizeof *hot->of_last_period),
    };
}

void hot_rows_destroy(struct hot_rows *hot)
{
    free(hot->current);
    free(hot->of_last_period);
}

static void name_row(struct hot_row *named, struct span table, struct span row)
{
    named->counts[ROW_READ] = named->counts[ROW_WRITTEN] = named->sample_count = 0;
    named->is_cut = MAX(table.len, row.len) > HOT_ROW_TEXT_BYTES_MAX;
    named->table_bytes = (uint8_t)MIN(table.len, HOT_ROW_TEXT_BYTES_MAX);
    named->row_bytes = (uint8_t)MIN(row.len, HOT_ROW_TEXT_BYTES_MAX);
    span_put(named->table, span_of(table.ptr, named->table_bytes));
    span_put(named->row, span_of(row.ptr, named->row_bytes));
}

/* The row's slot, or else the coolest of its bucket. */
static size_t find_slot(const struct hot_row_table *rows, uint64_t hash)
{
    const size_t first = hash % (HOT_ROW_SLOTS / HOT_ROW_WAYS) * HOT_ROW_WAYS;
    size_t coolest = first;
    for (size_t i = first; i < first + HOT_ROW_WAYS; i++) {
        if (rows->slots[i].hash == hash && rows->slots[i].heat > 0)
            return i;
        if (rows->slots[i].heat < rows->slots[coolest].heat)
            coolest = i;
    }
    return coolest;
}

static void count(struct hot_row_table *rows, struct span table, struct span row,
                  enum row_access access, uint64_t weight)
{
    const uint64_t hash = row_hash(table) * 31 + row_hash(row);
    const size_t index = find_slot(rows, hash);
    struct hot_row_slot *slot = &rows->slots[index];
    if (slot->heat == 0) {
        slot->hash = hash;
        name_row(&rows->rows[index], table, row);
    } else if (slot->hash != hash) {
        slot->heat -= MIN(slot->heat, weight);
        return;
    }
    slot->heat += weight;
    rows->rows[index].counts[access] += weight;
    rows->rows[index].sample_count++;
}

static void draw_gap(struct hot_rows *hot)
{
    hot->accesses_to_skip = random_below(&hot->random, 2 * hot->mean_gap - 1);
}

void hot_rows_sample(struct hot_rows *hot, struct span table, struct span row,
                     enum row_access access)
{
    count(hot->current, table, row, access, hot->mean_gap);
    hot->accesses_in_period += hot->mean_gap;
    if (++hot->samples_at_gap == 2 * SAMPLES_PER_PERIOD) {
        hot->samples_at_gap = SAMPLES_PER_PERIOD;
        hot->mean_gap *= 2;
    }
    draw_gap(hot);
}

void hot_rows_end_period(struct hot_rows *hot)
{
    struct hot_row_table *emptied = hot->of_last_period;
    memset(emptied->slots, 0, sizeof emptied->slots);
    hot->of_last_period = hot->current;
    hot->current = emptied;

    const uint32_t former_gap = hot->mean_gap;
    hot->mean_gap = (uint32_t)MAX(hot->accesses_in_period / SAMPLES_PER_PERIOD, 1);
    hot->accesses_in_period = hot->samples_at_gap = 0;
    if (hot->mean_gap != former_gap)
        draw_gap(hot);
}
