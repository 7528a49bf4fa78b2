/*
 * Random writes and reads, against a model that keeps a plain list of what was
 * written. Cells move to a frozen memstore and on to files of tiny blocks, even in
 * the middle of a read, and the cache is small or has no room at all.
 */
#include "tests/support/unit.h"

#include "base/worker.h"
#include "regionstore/region_scanner.h"
#include "regionstore/row_key.h"
#include "tests/support/test_region.h"

enum {
    ROWS = 4,
    FAMILIES = 2,
    QUALIFIERS = 4,
    TIMESTAMPS = 12,
    WRITES = 150,
    SEEDS = 40
};

static const char *const row_names[ROWS] = { "r", "r0", "r1", "s" };
static const struct span qualifiers[QUALIFIERS] = { SPAN_INIT(""), SPAN_INIT("q"), SPAN_INIT("q0"),
                                                    SPAN_INIT("z") };

struct edit {
    unsigned row;
    unsigned family;
    unsigned qualifier;
    int64_t timestamp;
    uint8_t type;
    uint64_t sequence_id; /* A Put's value, too. */
};

struct model {
    struct random random;
    struct test_region test;
    struct edit edits[WRITES];
    size_t edit_count;
};

struct read {
    struct query query;
    uint64_t read_point;
    struct family_selection families[FAMILIES];
    struct span chosen[FAMILIES][QUALIFIERS];
    bool is_wanted[FAMILIES][QUALIFIERS];
    struct region_scanner scanner;
    int64_t effort;
    uint32_t effort_max;
};

static uint32_t below(struct model *model, uint32_t limit)
{
    return random_below(&model->random, limit);
}

static void write_random_cell(struct model *model)
{
    static const uint8_t markers[] = { CELL_DELETE_VERSION, CELL_DELETE_FAMILY_VERSION,
                                       CELL_DELETE_COLUMN, CELL_DELETE_FAMILY };
    struct region *region = model->test.region;
    struct edit *edit = &model->edits[model->edit_count++];
    edit->row = below(model, ROWS);
    edit->family = below(model, FAMILIES);
    edit->qualifier = below(model, QUALIFIERS);
    edit->timestamp = below(model, TIMESTAMPS);
    edit->type = below(model, 5) > 0 ? CELL_PUT : markers[below(model, COUNT_OF(markers))];
    edit->sequence_id = region_read_point(region) + 1;
    if (edit->type == CELL_DELETE_FAMILY || edit->type == CELL_DELETE_FAMILY_VERSION)
        edit->qualifier = 0;

    struct cell cell = { .row = span_of_text(row_names[edit->row]),
                         .family = family_name(&region->schema->families[edit->family]),
                         .qualifier = qualifiers[edit->qualifier],
                         .value = span_of(&edit->sequence_id, sizeof edit->sequence_id),
                         .timestamp = edit->timestamp,
                         .type = edit->type };
    struct mutation mutation = {
        .row = cell.row, .cells = &cell, .cell_count = 1, .is_delete = cell.type != CELL_PUT
    };
    struct error error;
    assert_true(region_write_and_wait(region, &mutation, 1, &error));
}

/* Each file gets these, outside its bounds, as a reference has the rows of the other half. */
static void add_foreign_rows(struct memstore *memstore)
{
    static const struct span rows[] = { SPAN_INIT("a"), SPAN_INIT("t"), SPAN_INIT("z") };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (unsigned family = 0; family < FAMILIES; family++)
            memstore_add(memstore, memstore_claim_row(memstore, rows[i], row_hash(rows[i])),
                         &(struct cell){ .timestamp = 1, .type = CELL_PUT }, (uint16_t)family, 1);
}

static void sometimes_change_view(struct model *model, uint32_t one_in)
{
    if (below(model, one_in) > 0)
        return;
    struct region *region = model->test.region;
    if (region->view->frozen == NULL) {
        test_region_freeze(&model->test);
        return;
    }
    add_foreign_rows(region->view->frozen);
    test_region_flush(&model->test);
    for (size_t i = 0; i < region->view->file_count; i++) {
        region->view->files[i]->start_row = SPAN_LITERAL("r");
        region->view->files[i]->end_row = SPAN_LITERAL("t");
    }
}

static bool hides(const struct edit *marker, const struct edit *place)
{
    const bool is_same_column = marker->qualifier == place->qualifier;
    switch (marker->type) {
    case CELL_DELETE_VERSION:
        return is_same_column && marker->timestamp == place->timestamp;
    case CELL_DELETE_COLUMN:
        return is_same_column && marker->timestamp >= place->timestamp;
    case CELL_DELETE_FAMILY_VERSION:
        return marker->timestamp == place->timestamp;
    default:
        return marker->type == CELL_DELETE_FAMILY && marker->timestamp >= place->timestamp;
    }
}

/* The Put that the read sees at that column and timestamp, or NULL. */
static const struct edit *visible_at(const struct model *model, const struct read *read,
                                     const struct edit *place)
{
    const bool keeps_deleted =
        model->test.region->schema->families[place->family].keep_deleted_cells;
    const struct edit *latest = NULL;
    for (const struct edit *edit = model->edits; edit < model->edits + model->edit_count; edit++) {
        if (edit->sequence_id > read->read_point || edit->row != place->row ||
            edit->family != place->family)
            continue;
        if (hides(edit, place) && !(keeps_deleted && edit->timestamp >= read->query.max_timestamp))
            return NULL;
        if (edit->type == CELL_PUT && edit->qualifier == place->qualifier &&
            edit->timestamp == place->timestamp)
            latest = edit;
    }
    return latest;
}

/* With little effort at a time, so that the scanner pauses wherever it can. */
static bool next_cell(struct model *model, struct read *read, struct cell *cell)
{
    for (;;) {
        if (read->effort <= 0)
            read->effort = below(model, read->effort_max);
        const enum scan_step step = region_scanner_next(&read->scanner, cell, &read->effort);
        require(step != SCAN_FAILED);
        if (step == SCAN_CELL || step == SCAN_END)
            return step == SCAN_CELL;
        if (step == SCAN_BLOCKED)
            block_fetcher_load_now(&read->scanner.blocks);
        if (step != SCAN_ROW_END)
            sometimes_change_view(model, 2000);
        else if (below(model, 2))
            region_scanner_may_go_on(&read->scanner);
    }
}

static void check_column(struct model *model, struct read *read, struct edit place)
{
    const struct family_schema *family = &model->test.region->schema->families[place.family];
    uint32_t versions_left = MIN(family->max_versions, read->query.max_versions);
    for (place.timestamp = MIN(TIMESTAMPS, read->query.max_timestamp) - 1;
         place.timestamp >= read->query.min_timestamp && versions_left > 0; place.timestamp--) {
        const struct edit *expected = visible_at(model, read, &place);
        if (expected == NULL)
            continue;
        struct cell cell;
        require(next_cell(model, read, &cell));
        assert_span_equal(cell.row, span_of_text(row_names[place.row]));
        assert_span_equal(cell.family, family_name(family));
        assert_span_equal(cell.qualifier, qualifiers[place.qualifier]);
        assert_int_equal(cell.timestamp, place.timestamp);
        assert_span_equal(cell.value, span_of(&expected->sequence_id, sizeof(uint64_t)));
        versions_left--;
    }
}

static void check_row(struct model *model, struct read *read, unsigned row)
{
    for (unsigned family = 0; family < FAMILIES; family++)
        for (unsigned qualifier = 0; qualifier < QUALIFIERS; qualifier++)
            if (read->is_wanted[family][qualifier])
                check_column(model, read,
                             (struct edit){ .row = row, .family = family, .qualifier = qualifier });
}

static void choose_columns(struct model *model, struct read *read)
{
    for (unsigned family = 0; family < FAMILIES; family++) {
        struct family_selection *selection = &read->families[family];
        const uint32_t mask = below(model, 2) * below(model, 1 << QUALIFIERS);
        selection->is_selected = below(model, 4) > 0;
        selection->qualifiers = read->chosen[family];
        for (unsigned i = 0; i < QUALIFIERS && selection->is_selected; i++) {
            read->is_wanted[family][i] = mask == 0 || (mask >> i & 1);
            if (mask >> i & 1)
                read->chosen[family][selection->qualifier_count++] = qualifiers[i];
        }
    }
    read->query.families = read->families;
}

static void check_scan(struct model *model, struct read *read, int start)
{
    struct query *query = &read->query;
    const int stop = (int)below(model, ROWS);
    query->stop_row = span_of_text(row_names[stop]);
    query->includes_start_row = below(model, 2);
    query->includes_stop_row = below(model, 2);
    query->is_reversed = below(model, 2);
    const int step = query->is_reversed ? -1 : 1;
    int first = query->includes_start_row ? start : start + step;
    int last = query->includes_stop_row ? stop : stop - step;
    if (below(model, 2)) {
        query->start_row = query->stop_row = SPAN_LITERAL("");
        first = query->is_reversed ? ROWS - 1 : 0;
        last = ROWS - 1 - first;
    }
    region_scanner_open(&read->scanner, model->test.region, query, read->read_point, 0);
    for (int row = first; (last - row) * step >= 0; row += step)
        check_row(model, read, (unsigned)row);
}

static void check_random_read(struct model *model)
{
    struct region *region = model->test.region;
    struct read read = { .query = QUERY_EVERYTHING, .effort_max = below(model, 2) ? 3 : 1000 };
    read.read_point = model->edits[below(model, (uint32_t)model->edit_count)].sequence_id;
    read.query.max_versions = 1 + below(model, 4);
    if (below(model, 2)) {
        read.query.min_timestamp = below(model, TIMESTAMPS / 2);
        read.query.max_timestamp = read.query.min_timestamp + below(model, TIMESTAMPS);
    }
    choose_columns(model, &read);

    const int start = (int)below(model, ROWS);
    read.query.start_row = span_of_text(row_names[start]);
    if (below(model, 2)) {
        region_scanner_open_row(&read.scanner, region, &read.query, row_hash(read.query.start_row),
                                read.read_point, 0);
        check_row(model, &read, (unsigned)start);
    } else {
        check_scan(model, &read, start);
    }
    struct cell extra;
    assert_false(next_cell(model, &read, &extra));
    region_scanner_close(&read.scanner);
}

TEST(reads_return_what_the_model_says)
{
    struct worker *owner = worker_start(&(struct worker_options){ .name = "owner" });
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        print_message("seed %llu\n", (unsigned long long)seed);
        struct model model = { .random = { seed } };
        struct table_schema *schema = test_schema(FAMILIES);
        for (unsigned i = 0; i < FAMILIES; i++) {
            schema->families[i].max_versions = 1 + below(&model, 4);
            schema->families[i].keep_deleted_cells = below(&model, 2);
            schema->families[i].file_format =
                (struct hfile_options){ .block_bytes = 1 + below(&model, 200),
                                        .bloom = below(&model, 3) };
        }
        test_region_open(&model.test, schema, worker_executor(owner));
        free(schema);
        struct block_cache *cache = block_cache_create(seed % 4 * 8 * KIB, 1);
        model.test.region->cache = cache;
        while (model.edit_count < WRITES) {
            write_random_cell(&model);
            rcu_reader_register();
            sometimes_change_view(&model, 15);
            check_random_read(&model);
            rcu_reader_unregister();
        }
        test_region_close(&model.test);
        block_cache_destroy(cache);
    }
    worker_stop(owner);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(reads_return_what_the_model_says) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
