/* What the store does for replication: its WAL keys, the listener, and retention. */
#include "base/latch.h"
#include "base/protobuf.h"
#include "regionstore/delta.h"
#include "regionstore/wal/wal_tail.h"
#include "rpc/data/mutation_parse.h"
#include "tests/regionstore/store/fixture.h"

#define WALS_MAX 16

static struct error error;

static struct {
    struct live_wal *wals[WALS_MAX];
    _Atomic size_t count;
    _Atomic unsigned growths;
    _Atomic unsigned finishes;
    atomic_bool is_away; /* ZooKeeper is. */
    _Atomic size_t first_queued;
} source;

static void note_created(void *context, struct live_wal *wal)
{
    (void)context;
    assert(source.count < WALS_MAX);
    source.wals[source.count] = wal;
    if (!source.is_away)
        live_wal_admit(wal);
    source.count++;
}

static void note_growth(void *context, struct live_wal *wal)
{
    (void)context, (void)wal;
    source.growths++;
}

static void note_finish(void *context, struct live_wal *wal)
{
    (void)context, (void)wal;
    source.finishes++;
}

static bool list_queued(void *context, struct arena *arena, struct file_names *names)
{
    (void)context;
    *names = (struct file_names){ .names = ARENA_NEW(arena, const char *, WALS_MAX) };
    for (size_t i = source.first_queued; i < source.count; i++)
        names->names[names->count++] = live_wal_name(source.wals[i]);
    return !source.is_away;
}

static int set_up_source(void **state)
{
    set_up(state);
    memset(&source, 0, sizeof source);
    test.wal_listener =
        (struct wal_listener){ note_created, note_growth, note_finish, list_queued, NULL };
    test.schema->families[0].replication_scope = REPLICATION_SCOPE_GLOBAL;
    return 0;
}

static int tear_down_source(void **state)
{
    tear_down(state);
    for (size_t i = 0; i < source.count; i++)
        live_wal_release(source.wals[i]);
    return source.finishes == source.count ? 0 : -1;
}

#define SOURCE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up_source, tear_down_source)

static struct wal_tail *open_tail(const struct live_wal *wal)
{
    bool is_missing;
    struct wal_tail *tail = wal_tail_open(&(struct wal_tail_options){ .file_system = test.fs,
                                                                      .root = TEST_ROOT,
                                                                      .name = live_wal_name(wal) },
                                          &is_missing, &error);
    require(tail != NULL);
    return tail;
}

static size_t read_on(struct wal_tail *tail, const struct live_wal *wal)
{
    size_t count = 0;
    for (struct wal_entry entry;
         wal_tail_next(tail, live_wal_shippable_bytes(wal), &entry, &error) == WAL_TAIL_ENTRY;)
        count++;
    return count;
}

static size_t count_entries(const struct live_wal *wal)
{
    struct wal_tail *tail = open_tail(wal);
    const size_t count = read_on(tail, wal);
    wal_tail_close(tail);
    return count;
}

struct batch {
    struct region_write write;
    struct latch finished;
};

static void end_batch(struct region_write *write)
{
    latch_open(&CONTAINER_OF(write, struct batch, write)->finished);
}

static void begin_batch(void *write)
{
    region_write(test.regions[0], write, 1);
}

/* In one call, at a fixed time. */
static void write_batch(struct mutation *mutations, size_t count)
{
    struct batch batch = { .write = { .mutations = mutations,
                                      .mutation_count = count,
                                      .arena = &test.arena,
                                      .finished = end_batch } };
    latch_init(&batch.finished);
    executor_call(test.owners[0], begin_batch, &batch.write);
    latch_await(&batch.finished);
    for (size_t i = 0; i < count; i++)
        assert_null(mutations[i].error);
}

static struct mutation put_of(struct cell *cell)
{
    *cell = (struct cell){ .row = SPAN_LITERAL("row"),
                           .family = SPAN_LITERAL("a"),
                           .value = SPAN_LITERAL("x"),
                           .timestamp = TIMESTAMP_LATEST,
                           .type = CELL_PUT };
    return (struct mutation){ .row = cell->row, .cells = cell, .cell_count = 1 };
}

TEST(entries_have_the_scopes_and_are_cut_where_the_cluster_ids_change)
{
    static const uint8_t ids[2][CLUSTER_ID_BYTES] = { { 0xff, 1, [8] = 0xfe, [15] = 2 },
                                                      { [15] = 7 } };
    uint8_t encoded[2 * WAL_REPLICATION_FIELD_BYTES_MAX];
    uint8_t *middle = wal_put_cluster_id(encoded, ids[0]);
    const struct span one = span_of(encoded, (size_t)(middle - encoded));
    const struct span same = one;
    const struct span both =
        span_of(encoded, (size_t)(wal_put_cluster_id(middle, ids[1]) - encoded));
    const struct span *const lists[] = { NULL, &one, &same, &both };
    struct cell cells[COUNT_OF(lists)];
    struct mutation mutations[COUNT_OF(lists)];
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        mutations[i] = put_of(&cells[i]);
        mutations[i].cluster_id_fields = lists[i];
    }
    start();
    write_batch(mutations, COUNT_OF(mutations));

    struct wal_tail *tail = open_tail(source.wals[0]);
    for (size_t id_count = 0; id_count <= 2; id_count++) {
        struct wal_entry entry;
        require(wal_tail_next(tail, WAL_TAIL_WHOLE_FILE, &entry, &error) == WAL_TAIL_ENTRY);
        assert_int_equal(entry.cell_count, id_count == 1 ? 2 : 1);
        assert_true(wal_entry_replicates(&entry, SPAN_LITERAL("a")));
        assert_false(wal_entry_replicates(&entry, SPAN_LITERAL("b")));
        uint8_t id[CLUSTER_ID_BYTES];
        for (size_t i = 0; i < id_count; i++) {
            require(wal_take_cluster_id(&entry.cluster_id_fields, id));
            assert_memory_equal(id, ids[i], sizeof id);
        }
        assert_false(wal_take_cluster_id(&entry.cluster_id_fields, id));
    }
    wal_tail_close(tail);
}

static bool parse_cluster_ids(struct span value, struct mutation *mutation)
{
    Pb__NameBytesPair attribute = PB__NAME_BYTES_PAIR__INIT;
    attribute.name = "_cs.id";
    attribute.value = binary_of_span(value);
    Pb__MutationProto proto = PB__MUTATION_PROTO__INIT;
    proto.mutate_type = PB__MUTATION_PROTO__MUTATION_TYPE__DELETE;
    proto.n_attribute = 1;
    proto.attribute = &(Pb__NameBytesPair *){ &attribute };
    return mutation_from_proto(&proto, 0, &(struct span){ 0 }, &test.arena, mutation, &error);
}

TEST(the_attribute_of_cluster_ids_becomes_the_fields_of_a_wal_key)
{
    const struct span value = SPAN_LITERAL("\0\0\0\1\0\0\0\0\0\0\0\5\0\0\0\0\0\0\0\7");
    struct mutation mutation;
    require(parse_cluster_ids(value, &mutation));
    /* Field 8 is a UUID, whose least significant half comes first. */
    assert_span_equal(*mutation.cluster_id_fields, SPAN_LITERAL("\x42\4\x08\7\x10\5"));
    for (size_t length = 0; length < value.len; length++) {
        assert_false(parse_cluster_ids(span_of(value.ptr, length), &mutation));
        assert_error(&error, ERROR_DO_NOT_RETRY, "_cs.id");
    }
}

TEST(appends_within_a_millisecond_get_rising_timestamps_in_a_replicated_family)
{
    start();
    int64_t former_ms = 0;
    for (int i = 0; i < 3; i++) {
        struct cell cell;
        struct mutation append = put_of(&cell);
        append.delta = &(struct delta){ .is_append = true, .times.max = TIMESTAMP_LATEST };
        write_batch(&append, 1);
        assert_true(append.cells->timestamp > former_ms);
        former_ms = append.cells->timestamp;
    }
}

TEST(a_live_file_is_followed_and_wakes_only_who_watches)
{
    struct region *region = start();
    assert_int_equal(source.count, 1);
    struct live_wal *wal = source.wals[0];
    struct wal_tail *tail = open_tail(wal);
    put_rows(region, 0, 2);
    assert_int_equal(source.growths, 0);
    assert_int_equal(read_on(tail, wal), 2);

    const uint64_t seen_bytes = live_wal_shippable_bytes(wal);
    assert_int_equal(wal_tail_offset(tail), seen_bytes);
    assert_true(live_wal_watch(wal, seen_bytes));
    put_rows(region, 2, 3);
    assert_int_equal(source.growths, 1);
    assert_false(live_wal_watch(wal, seen_bytes));

    require(store_roll_wals(test.store, &error));
    assert_true(live_wal_is_finished(wal));
    flush(region);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 1);
    assert_int_equal(read_on(tail, wal), 3);
    wal_tail_close(tail);
}

TEST(with_hsync_even_a_write_that_waits_for_nothing_is_synced_before_it_is_shippable)
{
    test.settings.wal_always_syncs = true;
    struct region *region = start();
    const uint64_t header_bytes = live_wal_shippable_bytes(source.wals[0]);
    require(try_put(region, "row", SPAN_LITERAL(""), DURABILITY_ASYNC_WAL, &error));
    assert_eventually(live_wal_shippable_bytes(source.wals[0]) > header_bytes);
    assert_int_equal(count_cells(restart_on(memory_file_system_after_power_loss(test.fs))), 1);
}

TEST(writes_go_on_in_the_former_file_until_the_next_is_admitted)
{
    test.settings.wal_roll_bytes = 2 * KIB;
    struct region *region = start();
    source.is_away = true;
    put_rows(region, 0, 3);
    assert_eventually(source.count == 2);
    put_rows(region, 3, 5);
    require(try_put(region, "synced", SPAN_LITERAL(""), DURABILITY_FSYNC_WAL, &error));
    assert_int_equal(count_entries(source.wals[0]), 9);

    live_wal_admit(source.wals[1]);
    put(region, "in either file", "");
    assert_eventually(live_wal_is_finished(source.wals[0]));
    put(region, "last", "");
    assert_int_equal(source.count, 2);
    assert_int_equal(count_entries(source.wals[0]) + count_entries(source.wals[1]), 11);
}

TEST(the_first_file_gets_no_entry_until_it_is_admitted)
{
    source.is_away = true;
    struct region *region = start();
    const unsigned appends = memory_file_system_count(test.fs, FILE_ACTION_APPEND);
    require(try_put(region, "row", SPAN_LITERAL(""), DURABILITY_ASYNC_WAL, &error));
    usleep(50 * 1000);
    const unsigned later_appends = memory_file_system_count(test.fs, FILE_ACTION_APPEND);
    live_wal_admit(source.wals[0]);
    assert_int_equal(later_appends, appends);
    assert_eventually(count_entries(source.wals[0]) == 1);
}

TEST(an_announced_file_survives_a_power_loss_and_a_stop_without_entries)
{
    start();
    restart_on(memory_file_system_after_power_loss(test.fs));
    require(test_store_stop(&test));
    assert_int_equal(source.count, 2);
    assert_int_equal(count_entries(source.wals[0]) + count_entries(source.wals[1]), 0);
    assert_int_equal(own_wal_count(), 0);
}

TEST(the_cleaner_spares_what_a_queue_names_or_may_name)
{
    test.settings.old_wal_ttl_ms = 0;
    struct region *region = start();
    for (unsigned i = 0; i < 3; i++) {
        put_rows(region, i, 1);
        require(store_roll_wals(test.store, &error));
    }
    flush(region);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 3);
    source.is_away = true;
    require(store_clean_archives(test.store, &error));
    source.first_queued = 2;
    require(store_clean_archives(test.store, &error));
    assert_int_equal(test_store_count_files(&test, "oldWALs"), 3);

    source.is_away = false;
    require(store_clean_archives(test.store, &error));
    assert_int_equal(test_store_count_files(&test, "oldWALs"), 1);
    assert_int_equal(count_entries(source.wals[2]), 1);
}

TEST(a_region_that_comes_back_is_logged_in_the_same_group)
{
    test.is_member = true;
    test.group_count = 2;
    start();
    for (unsigned i = 0; i < 2; i++) {
        put_rows(test.regions[0], i, 1);
        require(store_close_region(test.store, test.regions[0], &error));
        store_unload_region(test.store, test.regions[0]);
        test.regions[0] = store_load_region(test.store, &test.infos[0], test.schema, &error);
        require(test.regions[0] != NULL && store_open_region(test.store, test.regions[0], &error));
    }
    assert_int_equal(count_entries(source.wals[0]), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SOURCE_TEST(entries_have_the_scopes_and_are_cut_where_the_cluster_ids_change),
        SOURCE_TEST(the_attribute_of_cluster_ids_becomes_the_fields_of_a_wal_key),
        SOURCE_TEST(appends_within_a_millisecond_get_rising_timestamps_in_a_replicated_family),
        SOURCE_TEST(a_live_file_is_followed_and_wakes_only_who_watches),
        SOURCE_TEST(
            with_hsync_even_a_write_that_waits_for_nothing_is_synced_before_it_is_shippable),
        SOURCE_TEST(writes_go_on_in_the_former_file_until_the_next_is_admitted),
        SOURCE_TEST(the_first_file_gets_no_entry_until_it_is_admitted),
        SOURCE_TEST(an_announced_file_survives_a_power_loss_and_a_stop_without_entries),
        SOURCE_TEST(the_cleaner_spares_what_a_queue_names_or_may_name),
        SOURCE_TEST(a_region_that_comes_back_is_logged_in_the_same_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
