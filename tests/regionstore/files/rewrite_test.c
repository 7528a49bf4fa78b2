#include <inttypes.h>

#include "base/random.h"
#include "regionstore/files/archive.h"
#include "tests/regionstore/files/sample_region.h"

static struct cell_list cells(struct sample *sample, const char *text)
{
    return parse_cells(text, &sample->arena);
}

static struct store_file *compact_all(struct sample *sample)
{
    struct store_file *output = try_compact(sample, load_files(sample, sample->directory), true);
    require(output != NULL);
    return output;
}

TEST(a_flush_writes_one_sorted_file_for_each_family_with_cells)
{
    struct sample *sample = sample_create(NULL);
    sample->schema->families[FAMILY_G].max_versions = 1;
    require(try_flush(sample, cells(sample, "s/a@1P#1 r/a@1P#2 r/a@2P#3"),
                      cells(sample, "r/a@1P#4 r/a@2P#5 s/a@1P#6")));
    assert_int_equal(sample->held.count, 2);
    assert_int_equal(sample->held.files[0]->max_sequence_id, 6);
    assert_span_equal(hfile_info(sample->held.files[1]->hfile)->family, SPAN_LITERAL("g"));
    flush_cells(sample, "t/@3F#7");
    assert_string_equal(region_text(sample, sample->directory),
                        "t/@3F#7 | r/a@2P#3 r/a@1P#2 s/a@1P#1 | r/a@2P#5 s/a@1P#6");
    sample_destroy(sample);
}

TEST(a_compaction_replaces_its_inputs_before_they_are_archived)
{
    struct sample *sample = sample_create(NULL);
    flush_cells(sample, "r/a@1P#1 s/a@1P#2");
    flush_cells(sample, "r/@1F#3 t/a@1P#4");
    const struct store_file *output = compact_all(sample);
    assert_int_equal(output->max_sequence_id, 4);
    assert_true(hfile_info(output->hfile)->origin.is_from_major_compaction);
    assert_string_equal(region_text(sample, sample->directory), "s/a@1P#2 t/a@1P#4");
    sample_destroy(sample);
}

TEST(a_compaction_that_keeps_nothing_still_records_the_sequence_id)
{
    struct sample *sample = sample_create(NULL);
    flush_cells(sample, "r/a@1P#1");
    flush_cells(sample, "r/@1F#2");
    assert_string_equal(file_text(sample, compact_all(sample)), "");
    assert_int_equal(compact_all(sample)->max_sequence_id, 2);
    sample_destroy(sample);
}

TEST(inputs_that_were_never_archived_stay_replaced_through_later_compactions)
{
    struct sample *sample = sample_create(NULL);
    flush_cells(sample, "r/a@1P#1");
    flush_cells(sample, "r/@1F#2 s/a@1P#3");
    compact_all(sample);
    struct store_file *second = compact_all(sample);
    compact_all(sample);
    require(archive_store_files(sample->directory, &second, 1, NOW_MS, &sample->error));
    assert_int_equal(count_names(sample, path_in(sample, sample->directory, "f", "")), 1);
    assert_string_equal(region_text(sample, sample->directory), "s/a@1P#3");
    sample_destroy(sample);
}

static void flush_value(struct sample *sample, const char *text, const char *value)
{
    const struct cell_list list = cells(sample, text);
    list.cells[0].cell.value = span_of_text(value);
    list.cells[0].cell.tags = SPAN_LITERAL("\x00\x02\x01x");
    require(try_flush(sample, list, (struct cell_list){ 0 }));
}

TEST(of_equal_cells_the_newer_files_stays_with_its_value_and_tags)
{
    struct sample *sample = sample_create(NULL);
    flush_value(sample, "r/a@1P#0 s/a@1P#1", "older");
    flush_value(sample, "r/a@1P#0 s/a@1P#2", "newer");
    struct hfile_stream *stream = hfile_stream_open(compact_all(sample)->hfile, SPAN_LITERAL(""));
    const struct streamed_cell *first;
    require(hfile_stream_next(stream, &first, &sample->error) && first != NULL);
    assert_span_equal(first->cell.value, SPAN_LITERAL("newer"));
    assert_span_equal(first->cell.tags, SPAN_LITERAL("\x00\x02\x01x"));
    hfile_stream_close(stream);
    sample_destroy(sample);
}

TEST(a_bulk_loaded_files_id_stands_for_those_of_its_cells)
{
    struct sample *sample = sample_create(NULL);
    flush_cells(sample, "r/a@1P#1 s/a@1P#9");
    write_hfile(sample, path_in(sample, sample->directory, "f", "ab_SeqId_5_"), "f",
                "r/a@1P#0 s/a@1P#70", &(struct hfile_origin){ .max_sequence_id = 70 });
    const struct store_file *output = compact_all(sample);
    assert_string_equal(file_text(sample, output), "r/a@1P#5 s/a@1P#9");
    assert_int_equal(output->max_sequence_id, 9);
    sample_destroy(sample);
}

TEST(metas_files_are_merged_in_metas_order)
{
    struct sample *sample = sample_create(NULL);
    const struct region_info meta = region_info_make(&sample->arena, SPAN_LITERAL(META_TABLE_NAME),
                                                     SPAN_LITERAL(""), SPAN_LITERAL(""), 1);
    sample->directory->info = &meta;
    flush_cells(sample, "t,!,1/a@1P#1");
    flush_cells(sample, "t,,1/a@1P#2");
    assert_string_equal(file_text(sample, compact_all(sample)), "t,,1/a@1P#2 t,!,1/a@1P#1");
    sample_destroy(sample);
}

/* Rows of up to 20 bytes, mostly zeros or mostly ones, which is hard on a padded prefix. */
static struct span random_row(struct random *random, struct arena *arena)
{
    const size_t bytes = 1 + random_below(random, 20);
    uint8_t *row = memset(arena_alloc(arena, bytes), random_below(random, 2) ? 0 : 0xff, bytes);
    if (random_below(random, 2) == 0)
        row[random_below(random, (uint32_t)bytes)] = 'x';
    return span_of(row, bytes);
}

TEST(merging_any_number_of_files_gives_what_one_flush_of_their_cells_does)
{
    enum {
        CELLS = 120
    };
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct sample *sample = sample_create(NULL);
        struct random random = { seed };
        const struct cell_list all = { ARENA_NEW(&sample->arena, struct streamed_cell, CELLS),
                                       CELLS };
        for (size_t i = 0; i < CELLS; i++)
            all.cells[i] = (struct streamed_cell){
                { .row = random_row(&random, &sample->arena),
                  .qualifier = span_of("a", random_below(&random, 2)),
                  .timestamp = random_below(&random, 3),
                  .type = CELL_PUT },
                i + 1,
            };
        const size_t file_count = 1 + seed % 12;
        for (size_t i = 0; i < file_count; i++) {
            const size_t first = CELLS * i / file_count;
            const struct cell_list part = { all.cells + first,
                                            CELLS * (i + 1) / file_count - first };
            require(try_flush(sample, part, (struct cell_list){ 0 }));
        }
        const char *merged = file_text(sample, compact_all(sample));
        require(try_flush(sample, all, (struct cell_list){ 0 }));
        if (strcmp(merged, file_text(sample, sample->held.files[sample->held.count - 1])) != 0)
            fail_msg("seed %" PRIu64, seed);
        sample_destroy(sample);
    }
}

static bool count_down(void *context)
{
    int *calls_left = context;
    return (*calls_left)-- > 0;
}

TEST(work_is_paced_by_its_bytes_and_leaves_nothing_when_abandoned)
{
    struct sample *sample = sample_create(NULL);
    const struct cell_list list = cells(sample, "r/a@1P#1 s/a@1P#2");
    list.cells[0].cell.value = list.cells[1].cell.value =
        span_of(arena_alloc_zeroed(&sample->arena, 2 * PACE_BYTES), 2 * PACE_BYTES);
    int calls_left = 3;
    sample->rewrite.pace = count_down;
    sample->rewrite.pace_context = &calls_left;
    assert_false(try_flush(sample, list, (struct cell_list){ 0 }));
    assert_error(&sample->error, ERROR_IO, "abandoned");
    calls_left = 4;
    require(try_flush(sample, list, (struct cell_list){ 0 }));
    assert_null(try_compact(sample, load_files(sample, sample->directory), true));
    assert_int_equal(count_names(sample, path_in(sample, sample->directory, ".tmp", "")), 0);
    assert_int_equal(count_names(sample, path_in(sample, sample->directory, "f", "")), 1);
    sample_destroy(sample);
}

static void prepare_nothing(struct sample *sample)
{
    (void)sample;
}

static bool flush_two_families(struct sample *sample)
{
    const bool is_flushed = try_flush(sample, cells(sample, "r/a@1P#1"), cells(sample, "r/b@1P#2"));
    assert_int_equal(sample->held.count, is_flushed ? 2 : 0);
    return is_flushed;
}

static void check_flush(struct sample *sample, bool has_succeeded)
{
    const char *text = region_text(sample, sample->directory);
    if (has_succeeded || (strcmp(text, "") != 0 && strcmp(text, "r/a@1P#1") != 0))
        assert_string_equal(text, "r/a@1P#1 | r/b@1P#2");
}

TEST(a_flush_leaves_only_whole_files_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_nothing, flush_two_families, check_flush });
}

static void prepare_two_files(struct sample *sample)
{
    flush_cells(sample, "r/a@1P#1 s/a@1P#2");
    flush_cells(sample, "r/@1F#3");
    store_files_sort(sample->held.files, sample->held.count);
}

static bool compact_and_archive(struct sample *sample)
{
    struct store_file *inputs[] = { sample->held.files[0], sample->held.files[1] };
    return try_compact(sample, (struct store_files){ inputs, 2 }, true) != NULL &&
           archive_store_files(sample->directory, inputs, 2, NOW_MS, &sample->error);
}

static void check_compaction(struct sample *sample, bool has_succeeded)
{
    const char *text = region_text(sample, sample->directory);
    const bool is_compacted = strcmp(text, "s/a@1P#2") == 0;
    assert_true(is_compacted || !has_succeeded);
    if (!is_compacted)
        assert_string_equal(text, "r/@1F#3 | r/a@1P#1 s/a@1P#2");

    require(region_directory_tidy(sample->directory, NOW_MS, &sample->error));
    const char *family = path_in(sample, sample->directory, "f", "");
    assert_string_equal(region_text(sample, sample->directory), text);
    assert_int_equal(count_names(sample, family), is_compacted ? 1 : 2);
    assert_int_equal(count_names(sample, archived(sample, family)), is_compacted ? 2 : 0);
    assert_false(exists(sample, path_in(sample, sample->directory, ".tmp", "")));
}

TEST(a_compaction_takes_effect_wholly_or_not_at_all_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_two_files, compact_and_archive, check_compaction });
}

TEST(a_file_that_could_not_be_withdrawn_does_not_bring_deleted_cells_back)
{
    struct sample *sample = sample_create(NULL);
    memory_file_system_fail(sample->fs, FILE_ACTION_READ | FILE_ACTION_REMOVE, 0);
    assert_false(try_flush(sample, cells(sample, "r/a@1P#1"), (struct cell_list){ 0 }));
    memory_file_system_fail(sample->fs, 0, 0);
    struct store_file *older = flush_cells(sample, "r/a@1P#1");
    struct store_file *inputs[] = { flush_cells(sample, "r/@1F#2"), older };
    assert_non_null(try_compact(sample, (struct store_files){ inputs, 2 }, true));
    assert_string_equal(region_text(sample, sample->directory), "r/@1F#2 | r/a@1P#1");
    sample_destroy(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flush_writes_one_sorted_file_for_each_family_with_cells),
        cmocka_unit_test(a_compaction_replaces_its_inputs_before_they_are_archived),
        cmocka_unit_test(a_compaction_that_keeps_nothing_still_records_the_sequence_id),
        cmocka_unit_test(inputs_that_were_never_archived_stay_replaced_through_later_compactions),
        cmocka_unit_test(of_equal_cells_the_newer_files_stays_with_its_value_and_tags),
        cmocka_unit_test(a_bulk_loaded_files_id_stands_for_those_of_its_cells),
        cmocka_unit_test(metas_files_are_merged_in_metas_order),
        cmocka_unit_test(merging_any_number_of_files_gives_what_one_flush_of_their_cells_does),
        cmocka_unit_test(work_is_paced_by_its_bytes_and_leaves_nothing_when_abandoned),
        cmocka_unit_test(a_flush_leaves_only_whole_files_whatever_fails),
        cmocka_unit_test(a_compaction_takes_effect_wholly_or_not_at_all_whatever_fails),
        cmocka_unit_test(a_file_that_could_not_be_withdrawn_does_not_bring_deleted_cells_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
