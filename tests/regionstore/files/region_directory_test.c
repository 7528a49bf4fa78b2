#include "regionstore/files/file_name.h"
#include "tests/regionstore/files/sample_region.h"

/* As HBase writes them, for the row "m". */
#define REFERENCE(range) \
    SPAN_LITERAL("PBUF\x0a\x0d\x00\x01m\x00\x7f\xff\xff\xff\xff\xff\xff\xff\xff\x10" range)
#define TOP REFERENCE("\x00")
#define BOTTOM REFERENCE("\x01")
#define EMPTY SPAN_LITERAL("")

static const char *in_f(struct sample *sample, const char *name)
{
    return path_in(sample, sample->directory, "f", name);
}

static void write_at(struct sample *sample, const char *path, const char *cells, uint64_t id)
{
    write_hfile(sample, path, "f", cells, &(struct hfile_origin){ .max_sequence_id = id });
}

static void assert_refused(struct sample *sample, const char *text)
{
    struct store_files files;
    assert_false(region_directory_load(sample->directory, &files, &sample->error));
    assert_error(&sample->error, ERROR_DO_NOT_RETRY, text);
    assert_int_equal(files.count, 0);
}

TEST(a_link_name_may_have_dots_and_hyphens_in_its_table)
{
    struct file_name name;
    require(file_name_parse("ns=a.b-c=12-ab_SeqId_7_.34", &name));
    assert_span_equal(name.linked_table, SPAN_LITERAL("ns=a.b-c"));
    assert_span_equal(name.linked_region, SPAN_LITERAL("12"));
    assert_span_equal(name.hfile, SPAN_LITERAL("ab_SeqId_7_"));
    assert_span_equal(name.parent_region, SPAN_LITERAL("34"));
    assert_int_equal(name.bulk_sequence_id, 7);
}

TEST(other_names_are_not_store_files)
{
    const char *names[] = {
        "",         "xyz",       "ab.",         "ab.12.34",
        "t=12",     "=12-ab",    "ns=..=12-ab", "../t=12-ab",
        "a/t=1-ab", "ab_SeqId_", "ab_SeqId_1",  "ab_SeqId_9223372036854775808_"
    };
    struct file_name name;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (file_name_parse(names[i], &name))
            fail_msg("'%s' was accepted", names[i]);
}

TEST(files_are_loaded_newest_first_by_their_ids_or_names)
{
    struct sample *sample = sample_create(NULL);
    assert_string_equal(region_text(sample, sample_region(sample, "absent", "")), "");
    write_at(sample, in_f(sample, "aa"), "a/q@1P#3", 3);
    write_at(sample, in_f(sample, "bb_SeqId_5_"), "b/q@1P#0", 99);
    write_at(sample, in_f(sample, "cc"), "c/q@1P#8", 8);
    assert_string_equal(region_text(sample, sample->directory), "c/q@1P#8 | b/q@1P#5 | a/q@1P#3");
    sample_destroy(sample);
}

TEST(a_reference_gives_one_side_of_its_parents_file)
{
    struct sample *sample = sample_create(NULL);
    write_at(sample, ROOT "/data/ns/t/12/f/aa", "a/q@1P#1 m/q@1P#2 z/q@1P#3", 3);
    write_file(sample, in_f(sample, "aa.12"), BOTTOM);
    assert_string_equal(region_text(sample, sample->directory), "a/q@1P#1");
    write_file(sample, in_f(sample, "aa.12"), TOP);
    assert_string_equal(region_text(sample, sample->directory), "m/q@1P#2 z/q@1P#3");
    const struct store_file *file = load_files(sample, sample->directory).files[0];
    assert_true(file->is_borrowed);
    assert_int_equal(file->max_sequence_id, 4);
    sample_destroy(sample);
}

TEST(a_top_half_stays_older_than_the_file_whose_id_it_reaches)
{
    struct sample *sample = sample_create(NULL);
    write_at(sample, ROOT "/data/ns/t/12/f/aa", "m/q@1P#0", 3);
    write_file(sample, in_f(sample, "aa.12"), TOP);
    write_at(sample, in_f(sample, "0b"), "m/q@1P#0 n/q@1P#0", 4);
    assert_string_equal(load_files(sample, sample->directory).files[0]->name, "0b");
    sample_destroy(sample);
}

TEST(links_and_references_to_links_are_found_in_data_tmp_and_archive)
{
    const char *targets[] = { ROOT "/data/default/u/12/f/aa", ROOT "/.tmp/data/default/u/12/f/aa",
                              ROOT "/archive/data/default/u/12/f/aa" };
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct sample *sample = sample_create(NULL);
        write_at(sample, targets[i], "a/q@1P#1 z/q@1P#2", 2);
        write_file(sample, in_f(sample, "u=12-aa"), EMPTY);
        write_file(sample, in_f(sample, "u=12-aa.34"), TOP);
        assert_string_equal(region_text(sample, sample->directory), "z/q@1P#2 | a/q@1P#1 z/q@1P#2");
        sample_destroy(sample);
    }
}

TEST(loading_passes_over_what_tidying_then_archives)
{
    struct sample *sample = sample_create(NULL);
    const char *replaced[] = { "aa", "bb.12", "../g/cc" };
    write_at(sample, in_f(sample, "aa"), "a/q@1P#1", 1);
    write_file(sample, in_f(sample, "bb.12"), TOP); /* Its parent has gone. */
    write_hfile(sample, in_f(sample, "dd"), "f", "d/q@1P#2",
                &(struct hfile_origin){ .replaced_names = replaced, .replaced_count = 3 });
    write_file(sample, in_f(sample, "ee"), EMPTY);
    write_file(sample, in_f(sample, ".dd.crc"), SPAN_LITERAL("crc"));
    write_file(sample, path_in(sample, sample->directory, ".tmp", "ff"), SPAN_LITERAL("draft"));

    memory_file_system_fail(sample->fs, FILE_ACTION_ANY & ~FILE_ACTION_READ, 0);
    assert_string_equal(region_text(sample, sample->directory), "d/q@1P#2");
    memory_file_system_fail(sample->fs, 0, 0);
    require(region_directory_tidy(sample->directory, NOW_MS, &sample->error));
    assert_string_equal(region_text(sample, sample->directory), "d/q@1P#2");
    assert_int_equal(count_names(sample, archived(sample, in_f(sample, ""))), 3);
    assert_false(exists(sample, path_in(sample, sample->directory, ".tmp", "")));
    sample_destroy(sample);
}

TEST(what_cannot_be_read_is_refused_by_name)
{
    const struct {
        const char *name;
        struct span content;
        const char *text;
    } cases[] = {
        { ".filelist/f1.1", SPAN_INIT("x"), "FILE store file tracker" },
        { "recovered.hfiles/ab", SPAN_INIT("x"), "recovered.hfiles" },
        { "ab", SPAN_INIT("not an HFile"), "/f/ab" },
        { "notes.txt", SPAN_INIT("x"), "notes.txt does not have the name" },
        { "ab.12", SPAN_INIT("PBUF"), "ab.12 is damaged" },
        { "ab.12", TOP, "missing: /hbase/data/ns/t/12/f/ab" },
        { "ns=u=12-ab", SPAN_INIT(""), "missing: /hbase/data/ns/u/12/f/ab" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = sample_create(NULL);
        flush_cells(sample, "r/q@1P#1");
        write_file(sample, in_f(sample, cases[i].name), cases[i].content);
        assert_refused(sample, cases[i].text);
        sample_destroy(sample);
    }
}

static uint64_t read_floor(struct sample *sample)
{
    uint64_t floor;
    require(region_directory_read_floor(sample->directory, &floor, &sample->error));
    return floor;
}

static void prepare_floor(struct sample *sample)
{
    assert_int_equal(read_floor(sample), 0);
    require(region_directory_write_floor(sample->directory, 9, &sample->error));
    write_file(sample, path_in(sample, sample->directory, "recovered.edits", "77"), EMPTY);
}

static bool raise_floor(struct sample *sample)
{
    return region_directory_write_floor(sample->directory, 10, &sample->error);
}

static void check_floor(struct sample *sample, bool has_succeeded)
{
    const uint64_t floor = read_floor(sample);
    assert_in_range(floor, has_succeeded ? 10 : 9, 10);
    require(region_directory_write_floor(sample->directory, 3, &sample->error));
    assert_int_equal(read_floor(sample), floor);
    assert_int_equal(count_names(sample, path_in(sample, sample->directory, "recovered.edits", "")),
                     2);
}

TEST(the_floor_never_falls_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_floor, raise_floor, check_floor });
}

TEST(tidying_syncs_the_directories_that_a_killed_process_made)
{
    struct sample *sample = sample_create(memory_file_system_create());
    require(file_system_make_path(sample->fs, ROOT, &sample->error));
    require(sample->fs->make_directory(sample->fs, ROOT "/data", &sample->error));
    require(region_directory_tidy(sample->directory, NOW_MS, &sample->error));
    flush_cells(sample, "r/a@1P#1");
    struct sample *later = sample_create(memory_file_system_after_power_loss(sample->fs));
    assert_string_equal(region_text(later, later->directory), "r/a@1P#1");
    sample_destroy(later);
    sample_destroy(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_name_may_have_dots_and_hyphens_in_its_table),
        cmocka_unit_test(other_names_are_not_store_files),
        cmocka_unit_test(files_are_loaded_newest_first_by_their_ids_or_names),
        cmocka_unit_test(a_reference_gives_one_side_of_its_parents_file),
        cmocka_unit_test(a_top_half_stays_older_than_the_file_whose_id_it_reaches),
        cmocka_unit_test(links_and_references_to_links_are_found_in_data_tmp_and_archive),
        cmocka_unit_test(loading_passes_over_what_tidying_then_archives),
        cmocka_unit_test(what_cannot_be_read_is_refused_by_name),
        cmocka_unit_test(tidying_syncs_the_directories_that_a_killed_process_made),
        cmocka_unit_test(the_floor_never_falls_whatever_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
