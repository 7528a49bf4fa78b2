#include <inttypes.h>

#include "regionstore/hfile/open_hfile.h"
#include "tests/regionstore/hfile/sample.h"
#include "tests/regionstore/hfile/test_source.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

#define ENCODING_COUNT (ENCODING_ROW_INDEX_V1 + 1)
#define CODEC_COUNT (CODEC_ZSTD + 1)
#define BLOOM_COUNT (BLOOM_ROW_PREFIX + 1)

struct fixture {
    struct file_system *fs;
    struct sample sample;
    struct hfile *file;
    struct test_source source;
    struct hfile_cursor cursor;
};

/* Takes the sample over. The file is read from what a power loss would leave. */
static struct fixture *fixture_open(struct sample sample, struct hfile_writer_options options)
{
    struct error error;
    struct file_system *fs = memory_file_system_create();
    require(sample_write(&sample, fs, "/file", &options, &error));
    require(fs->sync_directory(fs, "/", &error));
    struct fixture *fixture = memory_alloc(1, sizeof *fixture);
    fixture->fs = memory_file_system_after_power_loss(fs);
    memory_file_system_destroy(fs);
    fixture->sample = sample;
    fixture->file = hfile_open(fixture->fs, "/file", &error);
    require(fixture->file != NULL);
    fixture->source = test_source_make();
    hfile_cursor_init(&fixture->cursor, fixture->file, &fixture->source.source);
    return fixture;
}

static void fixture_close(struct fixture *fixture)
{
    test_source_release(&fixture->source);
    hfile_close(fixture->file);
    memory_file_system_destroy(fixture->fs);
    arena_release(&fixture->sample.arena);
    free(fixture);
}

static void assert_reads_right(const struct fixture *fixture, uint64_t seed)
{
    struct error error;
    if (sample_check(&fixture->sample, fixture->file, &(struct random){ seed }, 3000, &error) !=
        READS_RIGHT)
        fail_msg("seed %" PRIu64 ": %s", seed, error.message);
    assert_int_equal(hfile_info(fixture->file)->cell_count, fixture->sample.count);
}

static struct span numbered(struct arena *arena, size_t number)
{
    return span_of_text(arena_format(arena, "%08zu", number));
}

/* Rows and qualifiers are the even numbers. */
static struct sample grid(size_t row_count, size_t column_count, struct span value)
{
    struct sample sample = { .count = row_count * column_count };
    sample.cells = ARENA_NEW(&sample.arena, struct streamed_cell, sample.count);
    for (size_t i = 0; i < sample.count; i++) {
        sample.cells[i].cell = (struct cell){
            .row = numbered(&sample.arena, i / column_count * 2),
            .family = SPAN_LITERAL("f"),
            .qualifier = numbered(&sample.arena, i % column_count * 2),
            .value = value,
            .timestamp = 5,
            .type = CELL_PUT,
        };
    }
    return sample;
}

TEST(every_format_reads_back_as_the_sorted_array)
{
    uint32_t levels_max = 0;
    for (unsigned seed = 0; seed < 2 * ENCODING_COUNT * CODEC_COUNT * BLOOM_COUNT; seed++) {
        struct random random = { seed };
        const struct hfile_writer_options options = {
            .format.encoding = seed % ENCODING_COUNT,
            .format.codec = seed / ENCODING_COUNT % CODEC_COUNT,
            .format.bloom = seed / ENCODING_COUNT / CODEC_COUNT % BLOOM_COUNT,
            .format.bloom_prefix_bytes = 1 + random_below(&random, 16),
            .format.block_bytes = 64U << random_below(&random, 12),
            .index_block_bytes = 64U << random_below(&random, 6),
            .is_meta = random_below(&random, 4) == 0,
            .has_tags = random_below(&random, 2) == 0,
            .frames_zstd_in_blocks = random_below(&random, 2) == 0,
        };
        const size_t count = 1 + random_below(&random, 1200);
        struct fixture *fixture =
            fixture_open(sample_make(&random, count, options.is_meta, options.has_tags), options);
        assert_reads_right(fixture, seed);
        levels_max = MAX(levels_max, fixture->file->index_levels);
        fixture_close(fixture);
    }
    assert_true(levels_max >= 4);
}

TEST(files_of_no_cell_and_of_one_read_back)
{
    for (unsigned seed = 0; seed < 2 * CODEC_COUNT; seed++) {
        const struct hfile_writer_options options = {
            .format = { .codec = seed / 2, .bloom = BLOOM_ROW },
            .created_ms = 1234,
        };
        struct fixture *fixture = fixture_open(grid(seed % 2, 1, SPAN_LITERAL("v")), options);
        assert_reads_right(fixture, seed);
        assert_int_equal(hfile_info(fixture->file)->created_ms, 1234);
        fixture_close(fixture);
    }
}

TEST(the_longest_keys_and_cells_larger_than_a_codecs_chunk_read_back)
{
    struct random random = { 1 };
    static uint8_t noise[300 * KIB];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&random);
    for (unsigned seed = 0; seed < CODEC_COUNT; seed++) {
        struct sample sample = grid(3, 1, span_of(noise, sizeof noise));
        sample.cells[1].cell.qualifier = span_of(noise, 100 * KIB);
        sample.cells[1].cell.tags = span_of(noise, UINT16_MAX);
        noise[0] = 'z';
        sample.cells[2].cell.row = span_of(noise, ROW_BYTES_MAX);
        const struct hfile_writer_options options = {
            .format = { .codec = seed, .encoding = seed, .bloom = seed % BLOOM_COUNT },
            .has_tags = true,
            .frames_zstd_in_blocks = true,
        };
        struct fixture *fixture = fixture_open(sample, options);
        assert_reads_right(fixture, seed);
        fixture_close(fixture);
    }
}

TEST(a_bloom_filter_turns_away_all_but_about_one_absent_key_in_a_hundred)
{
    for (enum bloom_type type = BLOOM_ROW; type <= BLOOM_ROW_PREFIX; type++) {
        const struct hfile_writer_options options = {
            .format = { .bloom = type, .bloom_prefix_bytes = 8 },
            .index_block_bytes = 4096,
        };
        struct fixture *fixture = fixture_open(grid(10000, 1, SPAN_LITERAL("")), options);
        struct arena *arena = &fixture->sample.arena;
        size_t admitted = 0;
        for (size_t i = 0; i < 10000; i++) {
            const struct span row = numbered(arena, 2 * i + (type != BLOOM_ROWCOL));
            bool may_hold;
            require(hfile_may_hold(fixture->file, &fixture->source.source, row,
                                   &SPAN_LITERAL("absent"), 1, &may_hold));
            admitted += may_hold;
        }
        assert_in_range(admitted, 0, 150);
        fixture_close(fixture);
    }
}

TEST(moving_within_and_past_a_wide_row_reads_only_the_block_that_it_lands_in)
{
    const struct hfile_writer_options options = { .format.block_bytes = 1024 };
    struct fixture *fixture = fixture_open(grid(3, 2000, SPAN_LITERAL("v")), options);
    struct hfile_cursor *cursor = &fixture->cursor;
    const struct cell_position near = column_start(SPAN_LITERAL("00001000"));
    const struct cell_position far = column_start(SPAN_LITERAL("00003000"));

    require(hfile_cursor_seek(cursor, SPAN_LITERAL("00000002"), &near));
    assert_span_equal(cursor->cell.qualifier, near.qualifier);
    require(hfile_cursor_skip_to(cursor, &far));
    assert_span_equal(cursor->cell.qualifier, far.qualifier);
    require(hfile_cursor_next_row(cursor));
    assert_span_equal(cursor->cell.row, SPAN_LITERAL("00000004"));
    assert_int_equal(fixture->source.data_requests, 3);
    fixture_close(fixture);
}

TEST(a_seek_to_a_row_that_is_there_reads_one_data_block)
{
    const struct hfile_writer_options options = { .format.block_bytes = 256,
                                                  .index_block_bytes = 256 };
    struct fixture *fixture = fixture_open(grid(1000, 1, SPAN_LITERAL("v")), options);
    for (size_t i = 0; i < 1000; i++)
        require(hfile_cursor_seek_row(&fixture->cursor, fixture->sample.cells[i].cell.row, true));
    assert_int_equal(fixture->source.data_requests, 1000);
    fixture_close(fixture);
}

TEST(the_middle_row_halves_the_file_at_any_depth_of_index)
{
    for (uint32_t index_bytes = 128; index_bytes <= 128 * KIB; index_bytes *= 4) {
        const struct hfile_writer_options options = { .format.block_bytes = 256,
                                                      .index_block_bytes = index_bytes };
        struct fixture *fixture = fixture_open(grid(1000, 1, SPAN_LITERAL("v")), options);
        struct span row;
        struct error error;
        require(hfile_middle_row(fixture->file, &fixture->sample.arena, &row, &error));
        assert_true(span_compare(row, SPAN_LITERAL("00000980")) > 0);
        assert_true(span_compare(row, SPAN_LITERAL("00001020")) < 0);
        fixture_close(fixture);
    }
}

TEST(blocks_ahead_are_those_that_follow_even_after_a_miss)
{
    const struct hfile_writer_options options = { .format.block_bytes = 1,
                                                  .index_block_bytes = 512 };
    struct fixture *fixture = fixture_open(grid(500, 1, SPAN_LITERAL("v")), options);
    struct hfile_cursor *cursor = &fixture->cursor;
    struct test_source *source = &fixture->source;
    struct block_handle ahead[2];
    assert_int_equal(hfile_cursor_blocks_ahead(cursor, ahead, 2), 0);

    struct random random = { 1 };
    size_t foretold_after_a_miss = 0;
    for (size_t row = 0; row + 2 < 500; row++) {
        source->random = NULL;
        require(hfile_cursor_seek_row(cursor, fixture->sample.cells[row].cell.row, true));
        source->random = &random;
        const bool has_moved =
            row % 2 == 0 ? hfile_cursor_next(cursor) : hfile_cursor_next_row(cursor);
        const struct block_handle last = source->last_request;
        const size_t count = hfile_cursor_blocks_ahead(cursor, ahead, 2);
        assert_in_range(count, 0, last.kind == BLOCK_DATA ? 2 : 0);
        if (count > 0)
            assert_int_equal(ahead[0].offset, last.offset + last.bytes);
        if (count > 1)
            assert_int_equal(ahead[1].offset, ahead[0].offset + ahead[0].bytes);
        foretold_after_a_miss += !has_moved && count > 0;
    }
    assert_true(foretold_after_a_miss > 10);
    fixture_close(fixture);
}

static void assert_refused(struct cell second, const char *text)
{
    struct sample sample = grid(2, 1, SPAN_LITERAL("v"));
    sample.cells[1].cell = second;
    struct file_system *fs = memory_file_system_create();
    struct error error;
    assert_false(sample_write(&sample, fs, "/file", &(struct hfile_writer_options){ 0 }, &error));
    assert_error(&error, ERROR_DO_NOT_RETRY, text);
    memory_file_system_destroy(fs);
    arena_release(&sample.arena);
}

TEST(the_writer_refuses_cells_that_could_not_be_read_back)
{
    struct sample sample = grid(1, 1, SPAN_LITERAL("v"));
    struct cell cells[7];
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        cells[i] = sample.cells[0].cell;
    cells[0].row = SPAN_LITERAL("0");
    cells[1].qualifier = SPAN_LITERAL("");
    cells[2].timestamp++;
    cells[3].type = CELL_DELETE_COLUMN;
    for (size_t i = 0; i < 4; i++)
        assert_refused(cells[i], "out of order");
    cells[4].family = SPAN_LITERAL("g");
    assert_refused(cells[4], "another family");
    cells[5].tags = SPAN_LITERAL("tag");
    assert_refused(cells[5], "has tags");
    cells[6].type = 0;
    assert_refused(cells[6], "malformed key");
    arena_release(&sample.arena);
}

TEST(a_large_file_is_appended_in_large_pieces_and_synced_on_the_way)
{
    static const uint8_t value[4 * KIB];
    struct sample sample = grid(40 * MIB / sizeof value, 1, span_of(value, sizeof value));
    struct file_system *fs = memory_file_system_create();
    struct error error;
    require(sample_write(&sample, fs, "/file", &(struct hfile_writer_options){ 0 }, &error));
    assert_in_range(memory_file_system_count(fs, FILE_ACTION_APPEND), 160, 322);
    assert_int_equal(memory_file_system_count(fs, FILE_ACTION_SYNC), 2);
    memory_file_system_destroy(fs);
    arena_release(&sample.arena);
}

TEST(a_failed_append_or_sync_fails_the_writer)
{
    static const uint8_t value[4 * KIB];
    struct sample sample = grid(400, 1, span_of(value, sizeof value));
    const unsigned faults[][2] = { { FILE_ACTION_APPEND, 0 },
                                   { FILE_ACTION_APPEND, 1 },
                                   { FILE_ACTION_SYNC, 0 } };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct file_system *fs = memory_file_system_create();
        memory_file_system_fail(fs, faults[i][0], faults[i][1]);
        struct error error;
        assert_false(
            sample_write(&sample, fs, "/file", &(struct hfile_writer_options){ 0 }, &error));
        assert_int_equal(error.kind, ERROR_IO);
        memory_file_system_destroy(fs);
    }
    arena_release(&sample.arena);
}

TEST(a_stream_that_failed_to_read_never_seems_to_have_ended)
{
    struct fixture *fixture =
        fixture_open(grid(10, 1, SPAN_LITERAL("v")), (struct hfile_writer_options){ 0 });
    struct hfile_stream *stream = hfile_stream_open(fixture->file, (struct span){ 0 });
    memory_file_system_fail(fixture->fs, FILE_ACTION_READ, 0);
    for (size_t i = 0; i < 2; i++) {
        const struct streamed_cell *cell;
        struct error error;
        assert_false(hfile_stream_next(stream, &cell, &error));
        assert_error(&error, ERROR_IO, "offset 0 of /file");
    }
    hfile_stream_close(stream);
    fixture_close(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_reads_back_as_the_sorted_array),
        cmocka_unit_test(files_of_no_cell_and_of_one_read_back),
        cmocka_unit_test(the_longest_keys_and_cells_larger_than_a_codecs_chunk_read_back),
        cmocka_unit_test(a_bloom_filter_turns_away_all_but_about_one_absent_key_in_a_hundred),
        cmocka_unit_test(moving_within_and_past_a_wide_row_reads_only_the_block_that_it_lands_in),
        cmocka_unit_test(a_seek_to_a_row_that_is_there_reads_one_data_block),
        cmocka_unit_test(the_middle_row_halves_the_file_at_any_depth_of_index),
        cmocka_unit_test(blocks_ahead_are_those_that_follow_even_after_a_miss),
        cmocka_unit_test(the_writer_refuses_cells_that_could_not_be_read_back),
        cmocka_unit_test(a_large_file_is_appended_in_large_pieces_and_synced_on_the_way),
        cmocka_unit_test(a_failed_append_or_sync_fails_the_writer),
        cmocka_unit_test(a_stream_that_failed_to_read_never_seems_to_have_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
