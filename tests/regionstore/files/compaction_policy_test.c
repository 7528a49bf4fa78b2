#include "regionstore/files/compaction_policy.h"

#include "tests/regionstore/files/sample_region.h"

#define UNIT_BYTES (16 * KIB)

/* Sizes in units, the newest file first. A file's cell has its size for a timestamp. */
static struct sample *with_files(const char *sizes)
{
    struct sample *sample = sample_create(NULL);
    for (char *end; *sizes != '\0'; sizes = end) {
        const size_t size = strtoul(sizes, &end, 10);
        const struct cell_list list = parse_cells("r/q@0P#1", &sample->arena);
        list.cells[0].cell.timestamp = (int64_t)size;
        list.cells[0].cell.value =
            span_of(arena_alloc_zeroed(&sample->arena, size * UNIT_BYTES), size * UNIT_BYTES);
        require(try_flush(sample, list, (struct cell_list){ 0 }));
    }
    return sample;
}

static struct compaction_settings strict_settings(void)
{
    return (struct compaction_settings){
        .files_min = 3,
        .files_max = 10,
        .ratio = 1.2,
        .file_bytes_max = INT64_MAX,
        .blocking_files = 16,
        .major_jitter = 0.5,
    };
}

static const char *choose_at(struct sample *sample, const struct compaction_settings *settings,
                             bool is_major_requested, int64_t now_ms)
{
    const char *kinds[] = { "nothing", "expired", "minor", "major" };
    const struct compaction_choice choice =
        compaction_choose(settings, &sample->schema->families[FAMILY_F], sample->held.files,
                          sample->held.count, is_major_requested, now_ms);
    return choice.kind == COMPACT_NOTHING
               ? kinds[choice.kind]
               : arena_format(&sample->arena, "%s %zu+%zu", kinds[choice.kind], choice.first,
                              choice.count);
}

static void expect(const struct compaction_settings *settings, const char *sizes,
                   const char *expected)
{
    struct sample *sample = with_files(sizes);
    assert_string_equal(choose_at(sample, settings, false, NOW_MS), expected);
    sample_destroy(sample);
}

TEST(the_longest_run_within_the_ratio_wins_and_then_the_smallest)
{
    struct compaction_settings settings = strict_settings();
    expect(&settings, "", "nothing");
    expect(&settings, "4 4", "nothing");
    expect(&settings, "4 4 4", "minor 0+3");
    expect(&settings, "4 4 20", "nothing");
    expect(&settings, "12 12 23 50 150", "minor 0+4");
    settings.files_max = 3;
    expect(&settings, "5 4 4 4 5", "minor 1+3");
}

TEST(a_small_run_need_not_be_within_the_ratio)
{
    struct compaction_settings settings = strict_settings();
    settings.small_file_bytes = 40 * UNIT_BYTES;
    expect(&settings, "4 4 20 60", "minor 0+3");
}

TEST(no_run_exceeds_the_greatest_size)
{
    struct compaction_settings settings = strict_settings();
    settings.file_bytes_max = 15 * UNIT_BYTES;
    expect(&settings, "4 4 4 4 20", "minor 1+3");
}

TEST(a_stuck_family_takes_the_most_files_per_byte_or_else_the_smallest_run)
{
    struct compaction_settings settings = strict_settings();
    expect(&settings, "1 1 10 40", "nothing");
    expect(&settings, "2 2 2 6 12", "minor 0+5");
    settings.blocking_files = 4;
    expect(&settings, "1 1 10 40", "minor 0+3");
    expect(&settings, "2 2 2 6 12", "minor 0+3");
}

TEST(a_request_or_a_borrowed_file_takes_every_file)
{
    const struct compaction_settings settings = strict_settings();
    struct sample *sample = with_files("1 30");
    assert_string_equal(choose_at(sample, &settings, true, NOW_MS), "major 0+2");
    sample->held.files[1]->is_borrowed = true;
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS), "minor 0+2");
    sample_destroy(sample);
}

TEST(wholly_expired_files_are_dropped_but_for_the_newest)
{
    const struct compaction_settings settings = strict_settings();
    struct sample *sample = with_files("1 2 30 3 4");
    struct family_schema *family = &sample->schema->families[FAMILY_F];
    family->ttl_ms = NOW_MS - 4;
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS), "expired 3+1");
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 99), "expired 1+4");
    family->min_versions = 1;
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 99), "nothing");
    sample_destroy(sample);
}

TEST(a_major_compaction_falls_due_within_the_jitter_of_its_period)
{
    struct compaction_settings settings = strict_settings();
    settings.major_period_ms = 100;
    struct sample *sample = with_files("1 30");
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 49), "nothing");
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 151), "major 0+2");
    settings.major_period_ms = 0;
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 151), "nothing");
    sample_destroy(sample);
}

TEST(a_lone_file_falls_due_only_if_it_has_expired_cells)
{
    struct compaction_settings settings = strict_settings();
    settings.major_period_ms = 100;
    struct sample *sample = with_files("1");
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 151), "nothing");
    sample->schema->families[FAMILY_F].ttl_ms = NOW_MS;
    assert_string_equal(choose_at(sample, &settings, false, NOW_MS + 151), "major 0+1");
    sample_destroy(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_run_within_the_ratio_wins_and_then_the_smallest),
        cmocka_unit_test(a_small_run_need_not_be_within_the_ratio),
        cmocka_unit_test(no_run_exceeds_the_greatest_size),
        cmocka_unit_test(a_stuck_family_takes_the_most_files_per_byte_or_else_the_smallest_run),
        cmocka_unit_test(a_request_or_a_borrowed_file_takes_every_file),
        cmocka_unit_test(wholly_expired_files_are_dropped_but_for_the_newest),
        cmocka_unit_test(a_major_compaction_falls_due_within_the_jitter_of_its_period),
        cmocka_unit_test(a_lone_file_falls_due_only_if_it_has_expired_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
