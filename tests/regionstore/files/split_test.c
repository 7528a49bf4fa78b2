#include "regionstore/files/split.h"

#include "regionstore/files/archive.h"
#include "tests/regionstore/files/sample_region.h"

static struct region_directory *lower(struct sample *sample)
{
    return sample_region(sample, "", "m");
}

static struct region_directory *upper(struct sample *sample)
{
    return sample_region(sample, "m", "");
}

static bool refers(struct sample *sample, const struct region_directory *child)
{
    bool result;
    require(region_directory_refers_to(child, sample->directory->info->encoded_name, &result,
                                       &sample->error));
    return result;
}

static uint64_t floor_of(struct sample *sample, const struct region_directory *directory)
{
    uint64_t floor;
    require(region_directory_read_floor(directory, &floor, &sample->error));
    return floor;
}

static void compact_region(struct sample *sample, struct region_directory *directory)
{
    const struct store_files inputs = load_files(sample, directory);
    sample->rewrite.directory = directory;
    require(try_compact(sample, inputs, true) != NULL);
    require(archive_store_files(directory, inputs.files, inputs.count, NOW_MS, &sample->error));
}

static void prepare_parent(struct sample *sample)
{
    flush_cells(sample, "a/q@1P#1 l/q@1P#2");
    flush_cells(sample, "m/q@1P#3 z/q@1P#4");
    flush_cells(sample, "b/q@1P#5 m/q@2P#6");
}

static bool split(struct sample *sample)
{
    return split_region_files(sample->directory, lower(sample)->info, upper(sample)->info, NOW_MS,
                              &sample->error);
}

static void check_daughters(struct sample *sample)
{
    assert_string_equal(region_text(sample, lower(sample)), "b/q@1P#5 | a/q@1P#1 l/q@1P#2");
    assert_string_equal(region_text(sample, upper(sample)), "m/q@2P#6 | m/q@1P#3 z/q@1P#4");
    assert_int_equal(floor_of(sample, lower(sample)), 7);
    assert_int_equal(floor_of(sample, upper(sample)), 7);
}

TEST(a_split_writes_references_links_and_back_references_as_hbase_does)
{
    struct sample *sample = sample_create(NULL);
    prepare_parent(sample);
    require(split(sample));
    check_daughters(sample);

    struct arena *arena = &sample->arena;
    const char *parent = (const char *)sample->directory->info->encoded_name.ptr;
    const char *whole = sample->held.files[0]->name;
    const char *reference = arena_format(arena, "%s.%s", sample->held.files[2]->name, parent);
    assert_span_equal(
        read_file(sample, path_in(sample, lower(sample), "f", reference)),
        SPAN_LITERAL("PBUF\x0a\x0d\x00\x01m\x00\x7f\xff\xff\xff\xff\xff\xff\xff\xff\x10\x01"));
    const char *link = arena_format(arena, "ns=t=%s-%s", parent, whole);
    assert_int_equal(read_file(sample, path_in(sample, lower(sample), "f", link)).len, 0);
    assert_true(
        exists(sample, arena_format(arena, ROOT "/archive/data/ns/t/%s/f/.links-%s/%s.ns=t", parent,
                                    whole, (const char *)lower(sample)->info->encoded_name.ptr)));
    sample_destroy(sample);
}

static void check_split(struct sample *sample, bool has_succeeded)
{
    if (!has_succeeded)
        require(split(sample));
    check_daughters(sample);
}

TEST(a_split_is_durable_or_can_be_repeated_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_parent, split, check_split });
}

TEST(a_compacted_daughter_has_only_its_own_rows_and_needs_no_parent)
{
    struct sample *sample = sample_create(NULL);
    prepare_parent(sample);
    require(split(sample));
    assert_true(refers(sample, lower(sample)));
    compact_region(sample, lower(sample));
    assert_false(refers(sample, lower(sample)));
    assert_true(refers(sample, upper(sample)));
    compact_region(sample, upper(sample));
    require(archive_region(sample->fs, ROOT, sample->directory->info, NOW_MS, &sample->error));
    require(archive_clean(sample->fs, ROOT, 0, NOW_MS, &sample->error));
    assert_int_equal(count_names(sample, ROOT "/archive/data"), 0);
    assert_string_equal(region_text(sample, lower(sample)), "a/q@1P#1 b/q@1P#5 l/q@1P#2");
    assert_string_equal(region_text(sample, upper(sample)), "m/q@2P#6 m/q@1P#3 z/q@1P#4");
    sample_destroy(sample);
}

TEST(a_parents_links_are_passed_on_or_referred_to)
{
    struct sample *sample = sample_create(NULL);
    write_hfile(sample, ROOT "/archive/data/default/u/12/f/aa", "f", "a/q@1P#1 z/q@1P#2",
                &(struct hfile_origin){ .max_sequence_id = 2 });
    write_hfile(sample, ROOT "/archive/data/default/u/12/f/bb", "f", "y/q@1P#9",
                &(struct hfile_origin){ .max_sequence_id = 9 });
    write_file(sample, path_in(sample, sample->directory, "f", "u=12-aa"), SPAN_LITERAL(""));
    write_file(sample, path_in(sample, sample->directory, "f", "u=12-bb"), SPAN_LITERAL(""));
    require(split(sample));
    assert_string_equal(region_text(sample, lower(sample)), "a/q@1P#1");
    assert_string_equal(region_text(sample, upper(sample)), "y/q@1P#9 | z/q@1P#2");
    assert_true(exists(sample, path_in(sample, upper(sample), "f", "u=12-bb")));
    sample_destroy(sample);
}

TEST(a_parent_with_a_reference_or_with_edits_to_replay_is_refused)
{
    struct sample *sample = sample_create(NULL);
    prepare_parent(sample);
    require(split(sample));
    assert_false(split_region_files(upper(sample), sample_region(sample, "m", "x")->info,
                                    sample_region(sample, "x", "")->info, NOW_MS, &sample->error));
    assert_error(&sample->error, ERROR_DO_NOT_RETRY, "must be compacted first");
    write_file(sample, path_in(sample, sample->directory, "recovered.edits", "0000000000000000009"),
               SPAN_LITERAL("PWAL"));
    assert_false(split(sample));
    assert_error(&sample->error, ERROR_DO_NOT_RETRY, "has yet to be replayed");
    sample_destroy(sample);
}

static void prepare_neighbours(struct sample *sample)
{
    sample->rewrite.directory = lower(sample);
    flush_cells(sample, "a/q@1P#1 l/q@1P#2");
    require(region_directory_write_floor(lower(sample), 20, &sample->error));
    sample->rewrite.directory = upper(sample);
    flush_cells(sample, "m/q@1P#7");
}

static bool merge(struct sample *sample)
{
    const struct region_directory parents[] = { *lower(sample), *upper(sample) };
    return merge_region_files(parents, 2, sample->directory->info, NOW_MS, &sample->error);
}

static void check_merge(struct sample *sample, bool has_succeeded)
{
    if (!has_succeeded)
        require(merge(sample));
    assert_string_equal(region_text(sample, sample->directory), "m/q@1P#7 | a/q@1P#1 l/q@1P#2");
    assert_int_equal(floor_of(sample, sample->directory), 21);
}

TEST(a_merge_is_durable_or_can_be_repeated_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_neighbours, merge, check_merge });
}

static struct span split_row_of(struct sample *sample, const struct region_directory *directory)
{
    const struct store_files files = load_files(sample, directory);
    struct span row;
    require(best_split_row(files.files, files.count, &sample->arena, &row, &sample->error));
    return row;
}

/* Each cell fills a block. */
static struct cell_list large_cells(struct sample *sample, const char *text)
{
    const struct cell_list list = parse_cells(text, &sample->arena);
    for (size_t i = 0; i < list.count; i++)
        list.cells[i].cell.value = span_of(arena_alloc_zeroed(&sample->arena, 64 * KIB), 64 * KIB);
    return list;
}

TEST(the_split_row_is_the_middle_of_the_largest_familys_largest_file)
{
    struct sample *sample = sample_create(NULL);
    const struct cell_list none = { 0 };
    assert_int_equal(split_row_of(sample, sample->directory).len, 0);
    require(try_flush(sample, large_cells(sample, "a/a@1P#1 a/b@1P#1 a/c@1P#1 b/a@1P#1"), none));
    assert_int_equal(split_row_of(sample, sample->directory).len, 0);

    require(try_flush(sample, none, large_cells(sample, "k/a@1P#2 n/a@1P#2 o/a@1P#2")));
    require(try_flush(sample, none, large_cells(sample, "x/a@1P#3 y/a@1P#3")));
    const struct span row = split_row_of(sample, sample->directory);
    assert_true(span_compare(row, SPAN_LITERAL("k")) > 0);
    assert_true(span_compare(row, SPAN_LITERAL("n")) <= 0);

    require(split(sample));
    assert_int_equal(split_row_of(sample, upper(sample)).len, 0);
    sample_destroy(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_writes_references_links_and_back_references_as_hbase_does),
        cmocka_unit_test(a_split_is_durable_or_can_be_repeated_whatever_fails),
        cmocka_unit_test(a_compacted_daughter_has_only_its_own_rows_and_needs_no_parent),
        cmocka_unit_test(a_parents_links_are_passed_on_or_referred_to),
        cmocka_unit_test(a_parent_with_a_reference_or_with_edits_to_replay_is_refused),
        cmocka_unit_test(a_merge_is_durable_or_can_be_repeated_whatever_fails),
        cmocka_unit_test(the_split_row_is_the_middle_of_the_largest_familys_largest_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
