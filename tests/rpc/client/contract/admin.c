/* The tests follow one table through its life, so they run in order. */
#include "tests/rpc/client/contract/contract.h"

#define SPACE "libdorsal"
#define NAME SPACE ":t"
#define CLONE SPACE ":clone"
#define SNAPSHOT "libdorsal-snapshot"

static struct dorsal_table *subject;

static bool take_has_name(struct dorsal_names *names, const char *name)
{
    succeeds(names != NULL);
    bool is_found = false;
    for (size_t i = 0; i < names->count; i++)
        is_found |= strcmp(names->items[i], name) == 0;
    dorsal_free(names);
    return is_found;
}

static const char *setting_of(const struct dorsal_setting *settings, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(settings[i].name, name) == 0)
            return settings[i].value;
    return "unset";
}

static size_t count_regions(void)
{
    struct dorsal_regions *regions;
    succeeds(regions = dorsal_list_regions(connection, NAME, &error));
    const size_t count = regions->count;
    assert_true(regions->items[0].start_key.size == 0 &&
                regions->items[count - 1].end_key.size == 0);
    assert_non_null(strchr(regions->items[0].server, ':'));
    dorsal_free(regions);
    return count;
}

TEST(a_table_is_created_in_a_namespace)
{
    const struct dorsal_setting owner = { "team", "search" };
    const struct dorsal_family family = { .name = "f" };
    const struct dorsal_schema schema = { NAME, &family, 1, &owner, 1 };
    fails_with(dorsal_create_table(connection, &schema, NULL, 0, &error), DORSAL_ERROR_NOT_FOUND);
    succeeds(dorsal_create_namespace(connection, SPACE, &error));
    fails_with(dorsal_create_namespace(connection, SPACE, &error), DORSAL_ERROR_EXISTS);
    assert_true(take_has_name(dorsal_list_namespaces(connection, &error), SPACE));
    succeeds(dorsal_create_table(connection, &schema, NULL, 0, &error));
    fails_with(dorsal_create_table(connection, &schema, NULL, 0, &error), DORSAL_ERROR_EXISTS);
    assert_true(take_has_name(dorsal_list_tables(connection, NULL, &error), table_name));
    assert_true(take_has_name(dorsal_list_tables(connection, SPACE, &error), NAME));
    assert_false(take_has_name(dorsal_list_tables(connection, SPACE, &error), table_name));
    subject = dorsal_table_open(connection, NAME, &error);
}

TEST(altering_changes_only_what_it_names)
{
    const struct dorsal_setting versions = { "VERSIONS", "3" };
    const struct dorsal_setting no_owner = { "team", NULL };
    const struct dorsal_family added = { "g", &versions, 1 };
    struct dorsal_schema *schema;
    succeeds(schema = dorsal_describe_table(connection, NAME, &error));
    assert_string_equal(setting_of(schema->settings, schema->setting_count, "team"), "search");
    dorsal_free(schema);

    succeeds(dorsal_alter_table(connection,
                                &(struct dorsal_schema){ NAME, &added, 1, &no_owner, 1 }, &error));
    succeeds(schema = dorsal_describe_table(connection, NAME, &error));
    assert_string_equal(schema->name, NAME);
    assert_string_equal(setting_of(schema->settings, schema->setting_count, "team"), "unset");
    require(schema->family_count == 2);
    assert_string_equal(
        setting_of(schema->families[1].settings, schema->families[1].setting_count, "VERSIONS"),
        "3");
    dorsal_free(schema);
    succeeds(dorsal_delete_family(connection, NAME, "g", &error));
    fails_with(dorsal_delete_family(connection, NAME, "g", &error), DORSAL_ERROR_NOT_FOUND);
}

TEST(a_scan_and_a_mutator_follow_a_split)
{
    static const char *const rows[] = { "a", "b", "c", "d", "e" };
    struct dorsal_mutator *mutator = dorsal_mutator_open(subject, NULL, &error);
    const struct dorsal_cell cell = CELL("f", "", "x");
    struct dorsal_mutation append = { .kind = DORSAL_APPEND, .cells = &cell, .cell_count = 1 };
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        append.row = dorsal_text(rows[i % COUNT_OF(rows)]);
        succeeds(dorsal_mutator_add(mutator, &append, &error));
        if (i + 1 == COUNT_OF(rows))
            succeeds(dorsal_mutator_flush(mutator, &error));
    }
    succeeds(dorsal_flush_table(connection, NAME, &error));
    fails_with(dorsal_split_table(connection, NAME, dorsal_text(""), &error), DORSAL_ERROR_REFUSED);

    struct dorsal_scanner *scanner =
        dorsal_scanner_open(subject, &(struct dorsal_scan){ .rows_per_call = 1 }, &error);
    const struct dorsal_row *row;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        succeeds(dorsal_scanner_next(scanner, &row, &error) && row != NULL);
        assert_span_equal(span_of(row->key.data, row->key.size), span_of_text(rows[i]));
        if (i == 0)
            succeeds(dorsal_split_table(connection, NAME, dorsal_text("d"), &error));
    }
    succeeds(dorsal_scanner_next(scanner, &row, &error) && row == NULL);
    dorsal_scanner_close(scanner);
    succeeds(dorsal_mutator_close(mutator, NULL, &error));
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(get_text(subject, rows[i], NULL), "f:=xx");
    assert_int_equal(count_regions(), 2);
    succeeds(dorsal_compact_table(connection, NAME, true, &error));
}

TEST(a_snapshot_is_cloned_and_restored)
{
    succeeds(dorsal_create_snapshot(connection, SNAPSHOT, NAME, &error));
    fails_with(dorsal_create_snapshot(connection, SNAPSHOT, NAME, &error), DORSAL_ERROR_EXISTS);
    struct dorsal_snapshots *snapshots;
    succeeds(snapshots = dorsal_list_snapshots(connection, &error));
    size_t found = 0;
    for (const struct dorsal_snapshot *each = snapshots->items;
         each < snapshots->items + snapshots->count; each++)
        found += strcmp(each->name, SNAPSHOT) == 0 && strcmp(each->table, NAME) == 0 &&
                 each->created_ms > 0;
    assert_int_equal(found, 1);
    dorsal_free(snapshots);

    put_text(subject, "a", "", "changed");
    fails_with(dorsal_clone_snapshot(connection, SNAPSHOT, NAME, &error), DORSAL_ERROR_EXISTS);
    succeeds(dorsal_clone_snapshot(connection, SNAPSHOT, CLONE, &error));
    struct dorsal_table *clone = dorsal_table_open(connection, CLONE, &error);
    assert_string_equal(get_text(clone, "a", NULL), "f:=xx");
    dorsal_table_close(clone);

    fails_with(dorsal_restore_snapshot(connection, SNAPSHOT, &error), DORSAL_ERROR_TABLE_STATE);
    succeeds(dorsal_disable_table(connection, NAME, &error) &&
             dorsal_restore_snapshot(connection, SNAPSHOT, &error) &&
             dorsal_enable_table(connection, NAME, &error));
    assert_string_equal(get_text(subject, "a", NULL), "f:=xx");
    succeeds(dorsal_delete_snapshot(connection, SNAPSHOT, &error));
    fails_with(dorsal_delete_snapshot(connection, SNAPSHOT, &error), DORSAL_ERROR_NOT_FOUND);
}

/* Of those for the test's user. */
static size_t list_throttles(struct dorsal_throttle *last)
{
    struct dorsal_throttles *throttles;
    succeeds(throttles = dorsal_list_throttles(connection, &error));
    size_t count = 0;
    for (const struct dorsal_throttle *each = throttles->items;
         each < throttles->items + throttles->count; each++) {
        if (each->subject.user == NULL || strcmp(each->subject.user, "libdorsal") != 0)
            continue;
        count++;
        *last = *each;
        assert_string_equal(each->type == DORSAL_THROTTLE_READ_SIZE ? each->subject.table
                                                                    : each->subject.namespace_name,
                            each->type == DORSAL_THROTTLE_READ_SIZE ? NAME : SPACE);
    }
    dorsal_free(throttles);
    return count;
}

TEST(throttles_are_set_listed_and_removed)
{
    const struct dorsal_throttle in_table = { { .user = "libdorsal", .table = NAME },
                                              DORSAL_THROTTLE_READ_SIZE,
                                              4096,
                                              DORSAL_PER_HOUR,
                                              true };
    const struct dorsal_throttle in_space = { { .user = "libdorsal", .namespace_name = SPACE },
                                              DORSAL_THROTTLE_WRITE_NUMBER,
                                              9,
                                              DORSAL_PER_SECOND,
                                              false };
    struct dorsal_throttle last = { 0 };
    succeeds(dorsal_set_throttle(connection, &in_table, &error) &&
             dorsal_set_throttle(connection, &in_space, &error));
    assert_int_equal(list_throttles(&last), 2);
    succeeds(dorsal_remove_throttle(connection, &in_space.subject, in_space.type, &error));
    assert_int_equal(list_throttles(&last), 1);
    assert_true(last.type == in_table.type && last.limit == 4096 &&
                last.period == DORSAL_PER_HOUR && last.is_for_cluster);
    succeeds(dorsal_remove_throttle(connection, &in_table.subject, DORSAL_THROTTLE_ALL, &error));
    assert_int_equal(list_throttles(&last), 0);
}

TEST(a_disabled_table_is_refused_at_once_and_can_be_truncated)
{
    bool is_enabled;
    fails_with(dorsal_delete_table(connection, NAME, &error), DORSAL_ERROR_TABLE_STATE);
    succeeds(dorsal_disable_table(connection, NAME, &error));
    succeeds(dorsal_is_table_enabled(connection, NAME, &is_enabled, &error) && !is_enabled);
    fails_with(dorsal_get(subject, dorsal_text("a"), NULL, &error), DORSAL_ERROR_TABLE_STATE);
    fails_with(dorsal_flush_table(connection, NAME, &error), DORSAL_ERROR_TABLE_STATE);
    succeeds(dorsal_truncate_table(connection, NAME, true, &error));
    succeeds(dorsal_is_table_enabled(connection, NAME, &is_enabled, &error) && is_enabled);
    assert_string_equal(get_text(subject, "e", NULL), "");
    assert_int_equal(count_regions(), 2);
}

TEST(what_is_deleted_is_not_found)
{
    bool is_enabled;
    fails_with(dorsal_delete_namespace(connection, SPACE, &error), DORSAL_ERROR_REFUSED);
    succeeds(dorsal_disable_table(connection, NAME, &error) &&
             dorsal_delete_table(connection, NAME, &error));
    succeeds(dorsal_disable_table(connection, CLONE, &error) &&
             dorsal_delete_table(connection, CLONE, &error));
    fails_with(dorsal_get(subject, dorsal_text("e"), NULL, &error), DORSAL_ERROR_NOT_FOUND);
    fails_with(dorsal_describe_table(connection, NAME, &error), DORSAL_ERROR_NOT_FOUND);
    fails_with(dorsal_list_regions(connection, NAME, &error), DORSAL_ERROR_NOT_FOUND);
    fails_with(dorsal_is_table_enabled(connection, NAME, &is_enabled, &error),
               DORSAL_ERROR_NOT_FOUND);
    fails_with(dorsal_compact_table(connection, NAME, false, &error), DORSAL_ERROR_NOT_FOUND);
    succeeds(dorsal_delete_namespace(connection, SPACE, &error));
    assert_false(take_has_name(dorsal_list_namespaces(connection, &error), SPACE));
    dorsal_table_close(subject);
}

int run_admin_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_is_created_in_a_namespace),
        cmocka_unit_test(altering_changes_only_what_it_names),
        cmocka_unit_test(a_scan_and_a_mutator_follow_a_split),
        cmocka_unit_test(a_snapshot_is_cloned_and_restored),
        cmocka_unit_test(throttles_are_set_listed_and_removed),
        cmocka_unit_test(a_disabled_table_is_refused_at_once_and_can_be_truncated),
        cmocka_unit_test(what_is_deleted_is_not_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
