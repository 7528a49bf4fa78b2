#include "regionstore/files/retention.h"

#include <inttypes.h>

#include "base/random.h"
#include "regionstore/cell_position.h"
#include "tests/regionstore/files/sample_region.h"

#define LEAST_READ_POINT 50

/* Timestamps below 5 have expired. */
#define SHORT_TTL_MS (NOW_MS - 5)

enum scope {
    MINOR,
    MAJOR
};

static struct family_schema versions(uint32_t max_versions)
{
    return (struct family_schema){ .max_versions = max_versions, .ttl_ms = TTL_FOREVER };
}

/* The cells are of one row. */
static struct cell_list retain(const struct family_schema *family, enum scope scope,
                               struct cell_list list, struct arena *arena)
{
    struct retention_rules rules = { family, LEAST_READ_POINT, NOW_MS, scope == MAJOR, INT64_MAX };
    for (size_t i = 0; i < list.count; i++)
        if (list.cells[i].cell.type == CELL_PUT)
            rules.earliest_put_timestamp =
                MIN(rules.earliest_put_timestamp, list.cells[i].cell.timestamp);
    struct retention retention;
    retention_init(&retention, &rules);
    struct cell_list kept = { ARENA_NEW(arena, struct streamed_cell, list.count), 0 };
    for (size_t i = 0; i < list.count; i++)
        if (retention_keeps(&retention, &list.cells[i].cell, list.cells[i].sequence_id))
            kept.cells[kept.count++] = list.cells[i];
    retention_release(&retention);
    return kept;
}

static const char *list_text(struct cell_list list, struct arena *arena)
{
    const char *text = "";
    for (size_t i = 0; i < list.count; i++)
        text = join_words(text, format_cell(&list.cells[i].cell, list.cells[i].sequence_id, arena),
                          arena);
    return text;
}

/* NULL stands for all of the cells. */
static void expect(struct family_schema family, const char *cells, const char *after_minor,
                   const char *after_major)
{
    struct arena arena = { 0 };
    const struct cell_list list = parse_cells(cells, &arena);
    assert_string_equal(list_text(retain(&family, MINOR, list, &arena), &arena),
                        after_minor != NULL ? after_minor : cells);
    assert_string_equal(list_text(retain(&family, MAJOR, list, &arena), &arena),
                        after_major != NULL ? after_major : cells);
    arena_release(&arena);
}

TEST(each_column_keeps_its_newest_versions)
{
    const char *kept = "r/a@9P#1 r/a@8P#2 r/b@1P#4";
    expect(versions(2), "r/a@9P#1 r/a@8P#2 r/a@7P#3 r/b@1P#4", kept, kept);
}

TEST(the_later_write_of_a_timestamp_stands_and_counts_once)
{
    const char *kept = "r/a@9P#2 r/a@8P#3";
    expect(versions(2), "r/a@9P#2 r/a@9P#1 r/a@8P#3", kept, kept);
}

TEST(markers_take_their_cells_away_and_go_only_in_a_major_compaction)
{
    expect(versions(3), "r/a@9P#1 r/a@8V#4 r/a@8P#2 r/a@7P#3", "r/a@9P#1 r/a@8V#4 r/a@7P#3",
           "r/a@9P#1 r/a@7P#3");
    expect(versions(3), "r/a@9P#1 r/a@8C#4 r/a@8P#2 r/a@7V#6 r/a@7P#3 r/b@1P#5",
           "r/a@9P#1 r/a@8C#4 r/b@1P#5", "r/a@9P#1 r/b@1P#5");
    expect(versions(3), "r/@8F#9 r/a@9P#1 r/a@8P#2 r/b@1P#3", "r/@8F#9 r/a@9P#1", "r/a@9P#1");
    expect(versions(3), "r/@8W#8 r/@6W#9 r/a@8P#1 r/a@7P#2 r/b@6P#3", "r/@8W#8 r/@6W#9 r/a@7P#2",
           "r/a@7P#2");
}

TEST(a_deleted_version_does_not_count)
{
    expect(versions(1), "r/a@9V#3 r/a@9P#2 r/a@8P#1", "r/a@9V#3 r/a@8P#1", "r/a@8P#1");
}

TEST(a_minor_compaction_keeps_markers_that_lie_past_the_last_version)
{
    expect(versions(1), "r/a@9P#3 r/a@8P#2 r/a@7C#1", "r/a@9P#3 r/a@7C#1", "r/a@9P#3");
}

TEST(a_family_marker_is_honoured_behind_a_full_empty_qualifier)
{
    expect(versions(1), "r/@9P#1 r/@8P#2 r/@7F#4 r/a@6P#3", "r/@9P#1 r/@7F#4", "r/@9P#1");
    struct family_schema family = versions(1);
    family.keep_deleted_cells = KEEP_DELETED_TRUE;
    const char *kept = "r/@9P#1 r/@7F#4 r/a@6P#3";
    expect(family, "r/@9P#1 r/@8P#2 r/@7F#4 r/a@6P#3", kept, kept);
}

TEST(cells_above_the_least_read_point_take_nothing_away)
{
    expect(versions(1), "r/a@9P#51 r/a@8P#50", NULL, NULL);
    expect(versions(1), "r/a@9P#51 r/a@9P#50", NULL, NULL);
    expect(versions(1), "r/@9F#52 r/a@9C#51 r/a@8P#1", NULL, NULL);
    expect(versions(1), "r/a@9V#51 r/a@9P#2 r/a@8P#1", NULL, NULL);
}

TEST(a_marker_that_all_reads_see_takes_a_later_put_with_it)
{
    expect(versions(1), "r/a@9C#1 r/a@8P#51", "r/a@9C#1", "");
}

TEST(expired_cells_and_markers_go)
{
    struct family_schema family = versions(3);
    family.ttl_ms = SHORT_TTL_MS;
    expect(family, "r/@4F#1 r/a@5P#2 r/a@4P#3 r/b@1P#51", "r/a@5P#2", "r/a@5P#2");
}

TEST(min_versions_outlive_the_ttl)
{
    struct family_schema family = versions(3);
    family.ttl_ms = SHORT_TTL_MS;
    family.min_versions = 2;
    const char *kept = "r/a@9P#1 r/a@4P#2 r/b@2P#4";
    expect(family, "r/a@9P#1 r/a@4P#2 r/a@3P#3 r/b@2P#4", kept, kept);
    expect(family, "r/a@4C#2 r/a@3P#1", "r/a@4C#2", "");
}

TEST(kept_deleted_cells_count_as_versions_and_keep_their_markers)
{
    struct family_schema family = versions(2);
    family.keep_deleted_cells = KEEP_DELETED_TRUE;
    const char *kept = "r/@9F#5 r/a@9C#4 r/a@8P#3 r/a@7P#2";
    expect(family, "r/@9F#5 r/a@9C#4 r/a@8P#3 r/a@7P#2 r/a@6P#1", kept, kept);
    expect(family, "r/@2F#3 r/a@8P#1 r/b@7C#2", NULL, "r/a@8P#1");
}

TEST(deleted_cells_that_are_kept_for_the_ttl_go_when_their_marker_expires)
{
    struct family_schema family = versions(3);
    family.ttl_ms = SHORT_TTL_MS;
    family.min_versions = 1;
    family.keep_deleted_cells = KEEP_DELETED_TTL;
    expect(family, "r/a@5C#2 r/a@3P#1", NULL, NULL);
    expect(family, "r/a@4C#2 r/a@3P#1", "r/a@4C#2", "");
}

TEST(a_cell_past_its_own_ttl_goes_and_does_not_count)
{
    struct arena arena = { 0 };
    const struct family_schema family = versions(1);
    const struct cell_list list = parse_cells("r/a@989P#1 r/a@1P#2 r/b@990P#3", &arena);
    list.cells[0].cell.tags = list.cells[2].cell.tags =
        SPAN_LITERAL("\x00\x02\x01x"
                     "\x00\x09\x08\x00\x00\x00\x00\x00\x00\x00\x0a");
    assert_string_equal(list_text(retain(&family, MINOR, list, &arena), &arena),
                        "r/a@1P#2 r/b@990P#3");
    arena_release(&arena);
}

static int compare_cells(const void *a, const void *b)
{
    const struct streamed_cell *x = a;
    const struct streamed_cell *y = b;
    return cell_position_compare(&(struct cell_position){ x->cell.qualifier, x->cell.timestamp,
                                                          x->cell.type, x->sequence_id },
                                 &(struct cell_position){ y->cell.qualifier, y->cell.timestamp,
                                                          y->cell.type, y->sequence_id });
}

static bool hides(const struct streamed_cell *other, const struct streamed_cell *put)
{
    const bool in_column = span_equal(other->cell.qualifier, put->cell.qualifier);
    const bool at_time = other->cell.timestamp == put->cell.timestamp;
    const bool covers_time = other->cell.timestamp >= put->cell.timestamp;
    switch (other->cell.type) {
    case CELL_PUT:
        return in_column && at_time && other->sequence_id > put->sequence_id;
    case CELL_DELETE_VERSION:
        return in_column && at_time;
    case CELL_DELETE_FAMILY_VERSION:
        return at_time;
    case CELL_DELETE_COLUMN:
        return in_column && covers_time;
    default:
        return covers_time;
    }
}

/* A read of all versions, over both lists. */
static const char *model_read(const struct family_schema *family, struct cell_list a,
                              struct cell_list b, uint64_t read_point, struct arena *arena)
{
    struct cell_list all = { ARENA_NEW(arena, struct streamed_cell, a.count + b.count), 0 };
    for (size_t i = 0; i < a.count + b.count; i++) {
        const struct streamed_cell *cell = i < a.count ? &a.cells[i] : &b.cells[i - a.count];
        if (cell->sequence_id <= read_point)
            all.cells[all.count++] = *cell;
    }
    qsort(all.cells, all.count, sizeof *all.cells, compare_cells);

    struct cell_list seen = { ARENA_NEW(arena, struct streamed_cell, all.count), 0 };
    for (size_t i = 0; i < all.count; i++) {
        const struct streamed_cell *put = &all.cells[i];
        bool is_seen = put->cell.type == CELL_PUT;
        for (size_t j = 0; j < all.count; j++)
            is_seen = is_seen && !hides(&all.cells[j], put);
        uint32_t newer = 0;
        for (size_t j = 0; j < seen.count; j++)
            newer += span_equal(seen.cells[j].cell.qualifier, put->cell.qualifier);
        const bool is_expired = NOW_MS - put->cell.timestamp > family->ttl_ms;
        if (is_seen && newer < (is_expired ? family->min_versions : family->max_versions))
            seen.cells[seen.count++] = *put;
    }
    return list_text(seen, arena);
}

static struct cell random_cell(struct random *random)
{
    static const uint8_t markers[] = { CELL_DELETE_VERSION, CELL_DELETE_VERSION,
                                       CELL_DELETE_FAMILY_VERSION, CELL_DELETE_COLUMN,
                                       CELL_DELETE_FAMILY };
    const uint32_t choice = random_below(random, 4 * COUNT_OF(markers));
    const uint8_t type = choice < COUNT_OF(markers) ? markers[choice] : CELL_PUT;
    const bool is_for_family = type == CELL_DELETE_FAMILY || type == CELL_DELETE_FAMILY_VERSION;
    return (struct cell){ .row = SPAN_LITERAL("r"),
                          .qualifier = span_of("ab", is_for_family ? 0 : random_below(random, 3)),
                          .timestamp = random_below(random, 10),
                          .type = type };
}

static void check_reads_are_unchanged(uint64_t seed)
{
    enum {
        CELLS = 16,
        UNSETTLED = 4,
        UNLIMITED = 100
    };
    struct arena arena = { 0 };
    struct random random = { seed };
    struct family_schema family = versions(seed % 4 == 0 ? UNLIMITED : seed % 4);
    family.keep_deleted_cells = random_below(&random, 3);
    if (random_below(&random, 2) == 0) {
        family.ttl_ms = SHORT_TTL_MS;
        family.min_versions = random_below(&random, MIN(family.max_versions, 2) + 1);
    }
    const enum scope scope = random_below(&random, 2);

    struct cell_list inside = { ARENA_NEW(&arena, struct streamed_cell, CELLS), 0 };
    struct cell_list outside = { ARENA_NEW(&arena, struct streamed_cell, CELLS), 0 };
    for (uint64_t i = 0; i < CELLS; i++) {
        const struct streamed_cell next = { random_cell(&random),
                                            LEAST_READ_POINT + UNSETTLED - i };
        const bool is_inside = scope == MAJOR || random_below(&random, 4) > 0;
        /* By HBase's rules, a version counts if its marker is elsewhere or deleted cells stay. */
        const bool may_uncover_a_dropped_version =
            (next.cell.type == CELL_DELETE_VERSION ||
             next.cell.type == CELL_DELETE_FAMILY_VERSION) &&
            (family.max_versions < UNLIMITED || family.min_versions > 0) &&
            (!is_inside || (family.keep_deleted_cells != KEEP_DELETED_FALSE && i >= UNSETTLED));
        struct cell_list *list = is_inside ? &inside : &outside;
        if (!may_uncover_a_dropped_version)
            list->cells[list->count++] = next;
    }
    qsort(inside.cells, inside.count, sizeof *inside.cells, compare_cells);

    const struct cell_list kept = retain(&family, scope, inside, &arena);
    for (uint64_t point = LEAST_READ_POINT; point <= LEAST_READ_POINT + UNSETTLED; point++) {
        const char *before = model_read(&family, inside, outside, point, &arena);
        const char *after = model_read(&family, kept, outside, point, &arena);
        if (strcmp(before, after) != 0)
            fail_msg("seed %" PRIu64 ": of '%s', a read at %" PRIu64 " saw '%s' and now sees '%s'",
                     seed, list_text(inside, &arena), point, before, after);
    }
    arena_release(&arena);
}

TEST(no_read_at_or_above_the_least_read_point_sees_a_change)
{
    for (uint64_t seed = 0; seed < 20000; seed++)
        check_reads_are_unchanged(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_column_keeps_its_newest_versions),
        cmocka_unit_test(the_later_write_of_a_timestamp_stands_and_counts_once),
        cmocka_unit_test(markers_take_their_cells_away_and_go_only_in_a_major_compaction),
        cmocka_unit_test(a_deleted_version_does_not_count),
        cmocka_unit_test(a_minor_compaction_keeps_markers_that_lie_past_the_last_version),
        cmocka_unit_test(a_family_marker_is_honoured_behind_a_full_empty_qualifier),
        cmocka_unit_test(cells_above_the_least_read_point_take_nothing_away),
        cmocka_unit_test(a_marker_that_all_reads_see_takes_a_later_put_with_it),
        cmocka_unit_test(expired_cells_and_markers_go),
        cmocka_unit_test(min_versions_outlive_the_ttl),
        cmocka_unit_test(kept_deleted_cells_count_as_versions_and_keep_their_markers),
        cmocka_unit_test(deleted_cells_that_are_kept_for_the_ttl_go_when_their_marker_expires),
        cmocka_unit_test(a_cell_past_its_own_ttl_goes_and_does_not_count),
        cmocka_unit_test(no_read_at_or_above_the_least_read_point_sees_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
