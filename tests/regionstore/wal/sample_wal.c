#include "tests/regionstore/wal/sample_wal.h"

#include "base/cell_codec.h"

struct wal_entry sample_entry(uint64_t number, struct arena *arena)
{
    const struct cell cell = {
        .row = span_of_text(arena_format(arena, "row%lu", number)),
        .family = SPAN_LITERAL("f"),
        .qualifier = SPAN_LITERAL("q"),
        .value = number % 3 == 0 ? SPAN_LITERAL("\1\0\0\0") : SPAN_LITERAL("value"),
        .timestamp = (int64_t)number,
        .type = CELL_PUT,
    };
    const uint32_t cell_count = 1 + number % 2;
    const size_t bytes = cell_count * cell_encoded_bytes(&cell);
    uint8_t *cells = arena_alloc(arena, bytes);
    for (uint8_t *out = cells; out < cells + bytes;)
        out = cell_encode(out, &cell);
    return (struct wal_entry){
        .encoded_region_name = SPAN_LITERAL("1588230740"),
        .table_name = SPAN_LITERAL("t"),
        .sequence_id = number,
        .write_time_ms = 1700000000000,
        .cell_count = cell_count,
        .cells = span_of(cells, bytes),
    };
}

static bool note_entry(void *context, const struct wal_entry *entry, struct error *error)
{
    (void)error;
    struct replayed *replayed = context;
    struct arena arena = { 0 };
    const struct wal_entry sample = sample_entry(entry->sequence_id, &arena);
    replayed->altered_count +=
        !span_equal(entry->encoded_region_name, sample.encoded_region_name) ||
        !span_equal(entry->table_name, sample.table_name) ||
        entry->write_time_ms != sample.write_time_ms || entry->advanced_stamp_ms != 0 ||
        entry->cell_count != sample.cell_count || !span_equal(entry->cells, sample.cells);
    arena_release(&arena);
    if (replayed->count < COUNT_OF(replayed->numbers))
        replayed->numbers[replayed->count] = entry->sequence_id;
    replayed->count++;
    return true;
}

void sample_replay(struct wal_replay_options options, bool is_meta, struct replayed *replayed)
{
    *replayed = (struct replayed){ 0 };
    struct former_wals former = { .fs = options.file_system,
                                  .root = "/",
                                  .server_name = "next,1,2" };
    options.handle = note_entry;
    options.context = replayed;
    captured_log_begin(&replayed->log);
    replayed->is_done = former_wals_find(&former, &replayed->error) &&
                        wal_replay_former(&options, &former, is_meta, &replayed->error);
    former_wals_release(&former);
    captured_log_end(&replayed->log);
}
