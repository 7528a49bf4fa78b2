#include "regionstore/files/archive.h"

#include <malloc.h>

#include "regionstore/files/snapshot.h"
#include "regionstore/files/split.h"
#include "regionstore/name_messages.h"
#include "tests/regionstore/files/sample_region.h"

#define TTL_MS 300

static const char *archived_path(struct sample *sample, const struct store_file *file)
{
    return archived(sample, path_in(sample, sample->directory, "f", file->name));
}

static void clean_at(struct sample *sample, int64_t now_ms)
{
    require(archive_clean(sample->fs, ROOT, TTL_MS, now_ms, &sample->error));
}

static bool drop_table(struct sample *sample)
{
    return archive_table(sample->fs, ROOT, SPAN_LITERAL("ns:t"), NOW_MS, &sample->error);
}

TEST(a_file_lives_for_the_ttl_from_when_it_was_archived)
{
    struct sample *sample = sample_create(NULL);
    struct store_file *file = flush_cells(sample, "r/q@1P#1");
    clean_at(sample, NOW_MS);
    require(archive_store_files(sample->directory, &file, 1, NOW_MS, &sample->error));
    assert_string_equal(region_text(sample, sample->directory), "");
    clean_at(sample, NOW_MS + TTL_MS - 1);
    assert_true(exists(sample, archived_path(sample, file)));
    clean_at(sample, NOW_MS + TTL_MS);
    assert_int_equal(count_names(sample, ROOT "/archive/data"), 0);
    assert_string_equal(file_text(sample, file), "r/q@1P#1");
    sample_destroy(sample);
}

TEST(a_file_outlives_the_ttl_while_a_link_needs_it)
{
    struct sample *sample = sample_create(NULL);
    const struct store_file *file = flush_cells(sample, "a/q@1P#1");
    const struct region_directory *lower = sample_region(sample, "", "m");
    require(split_region_files(sample->directory, lower->info, sample_region(sample, "m", "")->info,
                               NOW_MS, &sample->error));
    require(archive_region(sample->fs, ROOT, sample->directory->info, NOW_MS, &sample->error));
    assert_false(exists(sample, region_directory_path(sample->directory, &sample->arena)));
    clean_at(sample, NOW_MS + TTL_MS);
    assert_string_equal(region_text(sample, lower), "a/q@1P#1");
    require(drop_table(sample));
    clean_at(sample, NOW_MS + TTL_MS);
    assert_false(exists(sample, archived_path(sample, file)));
    sample_destroy(sample);
}

TEST(a_link_to_a_table_of_the_default_namespace_is_recognised)
{
    struct sample *sample = sample_create(NULL);
    write_file(sample, ROOT "/archive/data/default/u/12/f/aa", SPAN_LITERAL("x"));
    write_file(sample, ROOT "/archive/data/default/u/12/f/.links-aa/34.v.w", SPAN_LITERAL(""));
    write_file(sample, ROOT "/data/default/v.w/34/f/u=12-aa", SPAN_LITERAL(""));
    clean_at(sample, INT64_MAX);
    assert_true(exists(sample, ROOT "/archive/data/default/u/12/f/aa"));
    sample_destroy(sample);
}

static struct span manifest_naming(struct sample *sample, const char *name)
{
    struct arena *arena = &sample->arena;
    Pb__SnapshotRegionManifest__StoreFile file = PB__SNAPSHOT_REGION_MANIFEST__STORE_FILE__INIT;
    file.name = (char *)name;
    Pb__SnapshotRegionManifest__FamilyFiles family =
        PB__SNAPSHOT_REGION_MANIFEST__FAMILY_FILES__INIT;
    family.n_store_files = 1;
    family.store_files = (Pb__SnapshotRegionManifest__StoreFile *[]){ &file };
    Pb__SnapshotRegionManifest region = PB__SNAPSHOT_REGION_MANIFEST__INIT;
    region.region_info = region_info_message(sample->directory->info, arena);
    region.n_family_files = 1;
    region.family_files = (Pb__SnapshotRegionManifest__FamilyFiles *[]){ &family };
    Pb__SnapshotDataManifest manifest = PB__SNAPSHOT_DATA_MANIFEST__INIT;
    manifest.table_schema = protobuf_new(&pb__table_schema__descriptor, arena);
    manifest.n_region_manifests = 1;
    manifest.region_manifests = (Pb__SnapshotRegionManifest *[]){ &region };
    return protobuf_pack(&manifest.base, arena);
}

TEST(a_snapshot_keeps_the_files_that_it_names_in_any_form)
{
    const char *forms[] = { "aa", "aa.12", "u=12-aa", "u=12-aa.34" };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct sample *sample = sample_create(NULL);
        write_file(sample, ROOT "/archive/data/default/u/12/f/aa", SPAN_LITERAL("x"));
        write_file(sample, ROOT "/archive/data/default/u/12/f/bb", SPAN_LITERAL("x"));
        /* One that is being exported to this directory counts too. */
        write_file(sample,
                   i == 0 ? ROOT "/.hbase-snapshot/.tmp/s/data.manifest"
                          : ROOT "/.hbase-snapshot/s/data.manifest",
                   manifest_naming(sample, forms[i]));
        clean_at(sample, INT64_MAX);
        assert_true(exists(sample, ROOT "/archive/data/default/u/12/f/aa"));
        assert_false(exists(sample, ROOT "/archive/data/default/u/12/f/bb"));
        sample_destroy(sample);
    }
}

static bool note_heap_bytes(void *bytes, enum file_action action)
{
    (void)action;
    const struct mallinfo2 heap = mallinfo2();
    *(size_t *)bytes = heap.uordblks + heap.hblkhd;
    return false;
}

/* What is allocated when the cleaner, which has read the snapshots, deletes its last file. */
static size_t heap_bytes_while_cleaning(struct sample *sample)
{
    write_file(sample, ROOT "/archive/data/default/u/12/f/bb", SPAN_LITERAL("x"));
    size_t before;
    size_t during = 0;
    note_heap_bytes(&before, 0);
    memory_file_system_observe(sample->fs, (struct file_observer){ note_heap_bytes, &during });
    clean_at(sample, INT64_MAX);
    memory_file_system_observe(sample->fs, (struct file_observer){ 0 });
    return during - MIN(before, during);
}

TEST(the_cleaner_notes_a_file_once_however_many_snapshots_name_it)
{
    struct sample *sample = sample_create(NULL);
    const struct span manifest =
        manifest_naming(sample, arena_format(&sample->arena, "%010000d", 0));
    for (int i = 0; i < 200; i++)
        write_file(sample,
                   arena_format(&sample->arena, ROOT "/.hbase-snapshot/%d/data.manifest", i),
                   manifest);
    assert_in_range(heap_bytes_while_cleaning(sample), 0, 50 * manifest.len);
    sample_destroy(sample);
}

TEST(a_snapshot_that_cannot_be_read_keeps_every_file)
{
    const char *paths[] = { ROOT "/.hbase-snapshot/s/data.manifest",
                            ROOT "/.hbase-snapshot/s/.snapshotinfo" };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct sample *sample = sample_create(NULL);
        write_file(sample, ROOT "/archive/data/default/u/12/f/aa", SPAN_LITERAL("x"));
        write_file(sample, paths[i], SPAN_LITERAL("\xff"));
        assert_false(archive_clean(sample->fs, ROOT, 0, INT64_MAX, &sample->error));
        assert_error(&sample->error, ERROR_SNAPSHOT_CORRUPTED, "/s/data.manifest");
        assert_true(exists(sample, ROOT "/archive/data/default/u/12/f/aa"));
        sample_destroy(sample);
    }
}

static void prepare_table(struct sample *sample)
{
    flush_cells(sample, "r/q@1P#1");
    flush_cells(sample, "r/q@1P#2");
    require(region_directory_write_floor(sample->directory, 2, &sample->error));
    write_file(sample, ROOT "/data/ns/t/.tabledesc/.tableinfo.1", SPAN_LITERAL("x"));
}

static void check_table(struct sample *sample, bool has_succeeded)
{
    if (!has_succeeded)
        require(drop_table(sample));
    assert_false(exists(sample, ROOT "/data/ns/t"));
    assert_int_equal(
        count_names(sample, archived(sample, path_in(sample, sample->directory, "f", ""))), 2);
}

TEST(archiving_a_table_loses_no_store_file_whatever_fails)
{
    sweep_faults(&(struct fault_sweep){ prepare_table, drop_table, check_table });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_lives_for_the_ttl_from_when_it_was_archived),
        cmocka_unit_test(a_file_outlives_the_ttl_while_a_link_needs_it),
        cmocka_unit_test(a_link_to_a_table_of_the_default_namespace_is_recognised),
        cmocka_unit_test(a_snapshot_keeps_the_files_that_it_names_in_any_form),
        cmocka_unit_test(the_cleaner_notes_a_file_once_however_many_snapshots_name_it),
        cmocka_unit_test(a_snapshot_that_cannot_be_read_keeps_every_file),
        cmocka_unit_test(archiving_a_table_loses_no_store_file_whatever_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
