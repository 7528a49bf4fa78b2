#include "regionstore/files/bulk_load.h"

#include <isa-l/crc.h>

#include "tests/regionstore/files/sample_region.h"

#define LOADED "r/a@1P#7 s/a@1P#7 | r/b@1P#7"

static void write_source(struct sample *sample, const char *path, const char *family,
                         const char *cells)
{
    write_hfile(sample, path, family, cells, &(struct hfile_origin){ 0 });
}

static void assert_refused(struct sample *sample, enum error_kind kind, const char *text)
{
    const struct region_directory *directory = sample_region(sample, "m", "t");
    struct staged_file staged;
    assert_false(
        bulk_load_stage(directory, FAMILY_F, "/in/f", &sample->arena, &staged, &sample->error));
    assert_error(&sample->error, kind, text);
    assert_error(&sample->error, kind, "/in/f");
    assert_int_equal(count_names(sample, path_in(sample, directory, ".tmp", "")), 0);
}

TEST(a_file_that_does_not_fit_is_refused_with_the_reason)
{
    const struct {
        const char *family;
        const char *cells;
        enum error_kind kind;
        const char *text;
    } cases[] = {
        { "f", "l/a@1P#0 n/a@1P#0", ERROR_WRONG_REGION, "crosses the boundary" },
        { "f", "m/a@1P#0 t/a@1P#0", ERROR_WRONG_REGION, "crosses the boundary" },
        { "g", "m/a@1P#0", ERROR_DO_NOT_RETRY, "another family" },
        { "f", "", ERROR_DO_NOT_RETRY, "no cells" },
        { "f", "m/a@-5P#0", ERROR_DO_NOT_RETRY, "invalid key" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = sample_create(NULL);
        write_source(sample, "/in/f", cases[i].family, cases[i].cells);
        assert_refused(sample, cases[i].kind, cases[i].text);
        sample_destroy(sample);
    }
}

/* Changes a byte that far after the text, in the first block with that magic, and reseals it. */
static void forge(struct sample *sample, const char *magic, const char *text, size_t distance,
                  uint8_t to)
{
    const size_t checked_bytes_offset = 29;
    const struct span content = read_file(sample, "/in/f");
    uint8_t *block = memmem(content.ptr, content.len, magic, strlen(magic));
    require(block != NULL);
    const uint32_t checked_bytes = load_be32(block + checked_bytes_offset);
    uint8_t *place = memmem(block, checked_bytes, text, strlen(text));
    require(place != NULL);
    place[distance] = to;
    put_be32(block + checked_bytes, ~crc32_iscsi(block, (int)checked_bytes, UINT32_MAX));
    write_file(sample, "/in/f", content);
}

TEST(a_file_whose_cells_belie_its_order_or_its_range_is_refused)
{
    const struct {
        const char *from;
        uint8_t to;
        const char *text;
    } cases[] = {
        { "nn", 'p', "out of order" },
        { "aa", 'c', "oo is out of order" },
        { "ss", 'z', "zs is outside" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = sample_create(NULL);
        write_source(sample, "/in/f", "f", "m/q@1P#0 nn/q@1P#0 oo/aa@1P#0 oo/b@1P#0 ss/q@1P#0");
        forge(sample, "DATABLK*", cases[i].from, 0, cases[i].to);
        assert_refused(sample, ERROR_DO_NOT_RETRY, cases[i].text);
        sample_destroy(sample);
    }
}

static void write_blocks_of_two_cells(struct sample *sample)
{
    const struct hfile_options format = { .block_bytes = 40, .bloom = BLOOM_ROW };
    sample->schema->families[FAMILY_F].file_format = format;
    const struct store_file *file =
        flush_cells(sample, "m/q@1P#1 oa/q@1P#1 oc/q@1P#1 oe/q@1P#1 r/q@1P#1 s/@1F#1");
    write_file(sample, "/in/f", read_file(sample, hfile_info(file->hfile)->path));
}

TEST(a_file_whose_index_filter_or_summary_would_hide_cells_is_refused)
{
    const size_t header_bytes = 33;
    const struct {
        const char *magic;
        const char *text;
        size_t distance;
        uint8_t to;
        const char *fault;
    } cases[] = {
        { "IDXROOT2", "oc", 1, 'a', "row oa is not where the index puts it" },
        { "IDXROOT2", "oc", 1, 'd', "row oc is not where the index puts it" },
        { "BLMFBLK2", "BLMFBLK2", header_bytes, 0, "is missing from the bloom filter" },
        { "FILEINF2", "DELETE_FAMILY_COUNT", strlen("DELETE_FAMILY_COUNT") + 9, 0,
          "row s is outside what the file declares" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = sample_create(NULL);
        struct staged_file staged;
        write_blocks_of_two_cells(sample);
        assert_true(bulk_load_stage(sample->directory, FAMILY_F, "/in/f", &sample->arena, &staged,
                                    &sample->error));
        forge(sample, cases[i].magic, cases[i].text, cases[i].distance, cases[i].to);
        assert_refused(sample, ERROR_DO_NOT_RETRY, cases[i].fault);
        sample_destroy(sample);
    }
}

TEST(a_missing_or_damaged_file_is_refused)
{
    struct sample *sample = sample_create(NULL);
    assert_refused(sample, ERROR_DO_NOT_RETRY, "no such file");
    write_source(sample, "/in/f", "f", "m/a@1P#0");
    const struct span content = read_file(sample, "/in/f");
    ((uint8_t *)content.ptr)[50] ^= 1;
    write_file(sample, "/in/f", content);
    assert_refused(sample, ERROR_DO_NOT_RETRY, "checksum");
    sample_destroy(sample);
}

static void prepare_sources(struct sample *sample)
{
    write_source(sample, "/in/f", "f", "r/a@1P#0 s/a@1P#99");
    write_source(sample, "/in/g", "g", "r/b@1P#0");
}

static bool has_warned_of_taking_effect;

static bool load(struct sample *sample)
{
    const char *sources[] = { "/in/f", "/in/g" };
    struct staged_file staged[2];
    uint16_t count = 0;
    while (count < 2 && bulk_load_stage(sample->directory, count, sources[count], &sample->arena,
                                        &staged[count], &sample->error))
        count++;
    const bool is_loaded = count == 2 && bulk_load_commit(sample->directory, staged, count, 7,
                                                          &sample->held, &sample->error);
    bulk_load_discard(sample->directory, staged, count);
    assert_int_equal(sample->held.count, is_loaded ? 2 : 0);
    has_warned_of_taking_effect = strstr(sample->error.message, "may take effect") != NULL;
    return is_loaded;
}

static void check_load(struct sample *sample, bool has_succeeded)
{
    const char *text = region_text(sample, sample->directory);
    if (has_succeeded || text[0] != '\0')
        assert_string_equal(text, LOADED);
    assert_true(has_succeeded || has_warned_of_taking_effect || text[0] == '\0');
    require(region_directory_tidy(sample->directory, NOW_MS, &sample->error));
    assert_false(exists(sample, path_in(sample, sample->directory, ".tmp", "")));
    struct sample *later = sample_create(memory_file_system_after_power_loss(sample->fs));
    assert_string_equal(region_text(later, later->directory), text);
    sample_destroy(later);
}

TEST(all_of_the_files_are_loaded_or_none_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_sources, load, check_load });
}

static bool fails_once(void *countdown, enum file_action action)
{
    (void)action;
    return --*(int *)countdown == 0;
}

TEST(one_fault_after_the_commit_does_not_fail_the_load)
{
    for (int countdown = 0, failing = 1; countdown <= 0; failing++) {
        struct sample *sample = sample_create(NULL);
        prepare_sources(sample);
        countdown = failing;
        memory_file_system_observe(sample->fs, (struct file_observer){ fails_once, &countdown });
        const bool is_loaded = load(sample);
        memory_file_system_observe(sample->fs, (struct file_observer){ 0 });
        assert_string_equal(region_text(sample, sample->directory), is_loaded ? LOADED : "");
        sample_destroy(sample);
    }
}

TEST(a_clients_file_cannot_replace_one_of_the_regions)
{
    struct sample *sample = sample_create(NULL);
    const char *victim = flush_cells(sample, "a/a@1P#1")->name;
    write_hfile(sample, "/in/f", "f", "r/a@1P#0 s/a@1P#0",
                &(struct hfile_origin){ .replaced_names = &victim, .replaced_count = 1 });
    write_source(sample, "/in/g", "g", "r/b@1P#0");
    store_files_release(&sample->held);
    require(load(sample));
    assert_string_equal(region_text(sample, sample->directory),
                        "r/a@1P#7 s/a@1P#7 | a/a@1P#1 | r/b@1P#7");
    assert_true(exists(sample, "/in/f"));
    sample_destroy(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_does_not_fit_is_refused_with_the_reason),
        cmocka_unit_test(a_file_whose_cells_belie_its_order_or_its_range_is_refused),
        cmocka_unit_test(a_file_whose_index_filter_or_summary_would_hide_cells_is_refused),
        cmocka_unit_test(a_missing_or_damaged_file_is_refused),
        cmocka_unit_test(all_of_the_files_are_loaded_or_none_whatever_fails),
        cmocka_unit_test(one_fault_after_the_commit_does_not_fail_the_load),
        cmocka_unit_test(a_clients_file_cannot_replace_one_of_the_regions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
