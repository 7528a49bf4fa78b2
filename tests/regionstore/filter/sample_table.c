#include "tests/regionstore/filter/sample_table.h"

#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/log.h"
#include "base/worker.h"

#define NOW_MS 1000

struct span sample_name(unsigned number)
{
    static const uint8_t letters[] = { 0x00, 'a', 0xff };
    static uint8_t names[SAMPLE_NAMES][3];
    size_t length = 0;
    for (unsigned rest = number; rest > 0; rest = (rest - 1) / COUNT_OF(letters))
        names[number][length++] = letters[(rest - 1) % COUNT_OF(letters)];
    return span_of(names[number], length);
}

void sample_table_open(struct sample_table *table, size_t cache_bytes)
{
    struct table_schema *schema = test_schema(SAMPLE_FAMILIES);
    for (unsigned i = 0; i < SAMPLE_FAMILIES; i++) {
        schema->families[i].max_versions = 2 + i;
        schema->families[i].file_format = (struct hfile_options){ .block_bytes = 200 };
    }
    table->owner = worker_start(&(struct worker_options){ .name = "owner" });
    test_region_open(&table->test, schema, worker_executor(table->owner));
    free(schema);
    table->test.region->cache = table->cache = block_cache_create(cache_bytes, 1);
}

void sample_table_close(struct sample_table *table)
{
    test_region_close(&table->test);
    block_cache_destroy(table->cache);
    worker_stop(table->owner);
}

void sample_table_write(struct sample_table *table, struct cell cell)
{
    struct mutation mutation = { .row = cell.row,
                                 .cells = &cell,
                                 .cell_count = 1,
                                 .is_delete = cell.type != CELL_PUT,
                                 .durability = DURABILITY_SKIP_WAL };
    struct error error;
    if (!region_write_and_wait(table->test.region, &mutation, 1, &error))
        log_fatal("%s", error.message);
}

void sample_table_fill(struct sample_table *table, struct random *random, unsigned cell_count,
                       unsigned marker_odds)
{
    static const uint8_t markers[] = { CELL_DELETE_VERSION, CELL_DELETE_COLUMN,
                                       CELL_DELETE_FAMILY_VERSION, CELL_DELETE_FAMILY };
    const struct table_schema *schema = table->test.region->schema;
    for (unsigned i = 0; i < cell_count; i++) {
        struct cell cell = { .type = CELL_PUT };
        cell.row = sample_name(1 + random_below(random, SAMPLE_NAMES - 1));
        cell.family = family_name(&schema->families[random_below(random, SAMPLE_FAMILIES)]);
        cell.qualifier = sample_name(random_below(random, SAMPLE_QUALIFIERS));
        cell.value = sample_name(random_below(random, SAMPLE_QUALIFIERS));
        cell.timestamp = random_below(random, SAMPLE_TIMESTAMPS);
        if (marker_odds > 0 && random_below(random, marker_odds) == 0)
            cell.type = markers[random_below(random, COUNT_OF(markers))];
        if (cell.type == CELL_DELETE_FAMILY || cell.type == CELL_DELETE_FAMILY_VERSION)
            cell.qualifier.len = 0;
        sample_table_write(table, cell);
    }
}

void sample_table_flush(struct sample_table *table)
{
    test_region_freeze(&table->test);
    test_region_flush(&table->test);
}

static void try_short_path(struct region_scanner *scanner, struct sample_read *read,
                           int64_t *effort)
{
    struct buffer cell_counts = { 0 };
    struct row_sink sink = { &read->cells, &cell_counts, buffer_length(&read->cells) + KIB, 7 };
    region_scanner_copy_rows(scanner, &sink, effort);
    read->short_path_rows += buffer_length(&cell_counts) / sizeof(uint32_t);
    buffer_release(&cell_counts);
}

static enum scan_step take_step(struct region_scanner *scanner, struct sample_read *read,
                                int64_t *effort)
{
    if (read->tries_short_path)
        try_short_path(scanner, read, effort);
    struct cell cell;
    const enum scan_step step = region_scanner_next(scanner, &cell, effort);
    if (step == SCAN_CELL)
        cell_encode(buffer_extend(&read->cells, cell_encoded_bytes(&cell)), &cell);
    if (step == SCAN_BLOCKED)
        block_fetcher_load_now(&scanner->blocks);
    if (step == SCAN_PAUSED) {
        read->pause_count++;
        read->held_bytes_max = MAX(read->held_bytes_max, region_scanner_held_bytes(scanner));
        rcu_reader_quiescent();
        *effort = read->effort;
    }
    return step;
}

void sample_table_read(struct sample_table *table, const struct query *query,
                       struct sample_read *read)
{
    struct region *region = table->test.region;
    struct region_scanner scanner;
    int64_t effort = read->effort;
    rcu_reader_register();
    region_scanner_open(&scanner, region, query, region_read_point(region), NOW_MS);
    region_scanner_meter_blocks(&scanner);
    enum scan_step step;
    do {
        step = take_step(&scanner, read, &effort);
    } while (step != SCAN_END && step != SCAN_FAILED);
    read->has_failed = step == SCAN_FAILED;
    if (read->has_failed)
        read->error = *region_scanner_error(&scanner);
    read->rows = scanner.rows;
    read->block_bytes = scanner.meter.bytes;
    region_scanner_close(&scanner);
    rcu_reader_unregister();
}
