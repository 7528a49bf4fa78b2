#include "tests/control/running_master.h"

#include "base/block_pool.h"
#include "control/host/table_name.h"
#include "control/master/schema_change.h"
#include "control/master/upkeep.h"
#include "dataplane/loop.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_write.h"

struct executor *owners[CORES_MAX];
_Thread_local struct root_directory *root;
_Thread_local struct master *master;
_Thread_local struct arena arena;
_Thread_local struct error error;

static struct loop_group *loops;
static pthread_t threads[CORES_MAX];
static _Atomic int64_t start_count;
static _Thread_local struct identity identity = { .host = "host", .port = 16020 };

static void *run_loop(void *loop)
{
    loop_run(loop);
    return NULL;
}

int start_cores(void **state)
{
    (void)state;
    loops = loop_group_create(CORES_MAX, 0);
    for (unsigned i = 0; i < CORES_MAX; i++) {
        owners[i] = loop_executor(loop_group_get(loops, i));
        pthread_create(&threads[i], NULL, run_loop, loop_group_get(loops, i));
    }
    return 0;
}

int stop_cores(void **state)
{
    (void)state;
    loop_group_stop(loops);
    for (unsigned i = 0; i < CORES_MAX; i++)
        pthread_join(threads[i], NULL);
    loop_group_destroy(loops);
    arena_release(&arena);
    return 0;
}

bool try_start(struct file_system *fs, unsigned core_count)
{
    root = root_directory_open(fs, "/root", &error);
    require(root != NULL);
    identity.cluster_id = root->cluster_id;
    identity.start_code = ++start_count;
    struct host_options options = {
        .root = root,
        .identity = &identity,
        .owners = owners,
        .owner_count = core_count,
        .tuning = { .store = store_settings_default(),
                    .split_policy = SPLIT_POLICY_STEPPING,
                    .region_bytes_max = GIB },
    };
    options.tuning.store.memory_budget_bytes = 64 * MIB;
    options.tuning.store.cache_threads = 1;
    struct host *host = host_create(&options);
    master = master_recover(host, &error);
    if (master == NULL) {
        host_destroy(host);
        root_directory_close(root);
    } else if (!master_announce(master, &error)) {
        fail_msg("%s", error.message);
    }
    return master != NULL;
}

void start(struct file_system *fs, unsigned core_count)
{
    if (!try_start(fs, core_count))
        fail_msg("%s", error.message);
}

void stop(void)
{
    struct host *host = master->host;
    master_close(master);
    master_destroy(master);
    host_destroy(host);
    root_directory_close(root);
}

struct checking {
    const struct crash_points *crashes;
    void (*check)(const struct crash_point *point);
    _Atomic size_t next;
};

static void *check_some(void *argument)
{
    struct checking *checking = argument;
    for (size_t i; (i = checking->next++) < checking->crashes->count;) {
        start(checking->crashes->points[i].remains, 1);
        checking->check(&checking->crashes->points[i]);
        stop();
    }
    arena_release(&arena);
    block_pool_drain();
    return NULL;
}

static const char *const *life;

/* A stop spends most of its time in waiting for liburcu. */
void check_crash_points(struct crash_points *crashes,
                        void (*check)(const struct crash_point *point), const char *const *outcomes)
{
    life = outcomes;
    struct checking checking = { .crashes = crashes, .check = check };
    pthread_t checkers[16];
    for (size_t i = 0; i < COUNT_OF(checkers); i++)
        pthread_create(&checkers[i], NULL, check_some, &checking);
    for (size_t i = 0; i < COUNT_OF(checkers); i++)
        pthread_join(checkers[i], NULL);
    crash_points_release(crashes);
}

void check_life(struct crash_points *crashes, void (*check)(const struct crash_point *point),
                const char *const *outcomes)
{
    crash_points_end(crashes);
    stop();
    check_crash_points(crashes, check, outcomes);
}

void assert_found_in_life(const struct crash_point *point, const char *found)
{
    if (strcmp(found, life[point->steps_done]) != 0 &&
        strcmp(found, life[point->steps_done + 1]) != 0)
        fail_msg("%s after %u steps left '%s'", point->is_power_loss ? "a power loss" : "a kill",
                 point->steps_done, found);
}

bool create(const char *descriptor, const char *split_keys)
{
    const size_t count = strlen(split_keys);
    ProtobufCBinaryData *keys = ARENA_NEW(&arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = binary_of_span(span_of(&split_keys[i], 1));
    return schema_create_table(master, descriptor_of(descriptor, &arena), keys, count, &error);
}

struct table *find(const char *name)
{
    struct table *table = table_set_find(&master->tables, span_of_text(name));
    require(table != NULL);
    return table;
}

bool put_row(const char *table, char row)
{
    return put_row_in(table, "f", row);
}

bool put_row_in(const char *table, const char *family, char row)
{
    struct cell cell = { .row = span_of(&row, 1),
                         .family = span_of_text(family),
                         .timestamp = TIMESTAMP_LATEST,
                         .type = CELL_PUT };
    struct mutation put = {
        .row = cell.row, .cells = &cell, .cell_count = 1, .durability = DURABILITY_FSYNC_WAL
    };
    struct region *const *region = find(table)->regions;
    while (!region_info_contains(&(*region)->info, cell.row))
        region++;
    return region_write_and_wait(*region, &put, 1, &error);
}

static bool append_row(void *rows, const struct cell *cell, struct error *unused)
{
    (void)unused;
    *(const char **)rows = arena_format(&arena, "%s%c", *(const char **)rows, cell->row.ptr[0]);
    return true;
}

const char *rows_of(struct region *region)
{
    const char *rows = "";
    if (!region_read(region, &QUERY_EVERYTHING, 0, append_row, &rows, &error))
        fail_msg("%s", error.message);
    return rows;
}

static const char *describe_table(const struct table *table)
{
    const struct table_schema *schema = table->regions[0]->schema;
    assert_int_equal(table_descriptor(table, &arena)->n_column_families, schema->family_count);
    const char *text = arena_format(&arena, "%s", printable(table->name).text);
    for (size_t i = 0; i < schema->family_count; i++)
        text = arena_format(&arena, "%s%c%s", text, i == 0 ? ' ' : ',',
                            printable(family_name(&schema->families[i])).text);
    for (size_t i = 0; i < table->region_count; i++) {
        assert_int_equal(table->regions[i]->is_serving, table->is_enabled);
        text = arena_format(&arena, "%s%c%s", text, i == 0 ? ' ' : '|', rows_of(table->regions[i]));
    }
    return arena_format(&arena, "%s%s; ", text, table->is_enabled ? "" : " off");
}

const char *describe_user_tables(void)
{
    const char *text = "";
    for (size_t i = 0; i < master->tables.count; i++)
        if (!table_name_is_masters_own(master->tables.tables[i]->name))
            text = arena_format(&arena, "%s%s", text, describe_table(master->tables.tables[i]));
    return text;
}

bool fail_once(void *context, enum file_action action)
{
    struct fault *fault = context;
    if (fault->has_struck ||
        action & (FILE_ACTION_APPEND | FILE_ACTION_SYNC | fault->spared_actions))
        return false;
    fault->has_struck = fault->successes-- == 0;
    return fault->has_struck;
}

void fail_everywhere(struct file_system *fs, bool (*change)(void))
{
    const char *before = describe_user_tables();
    for (unsigned successes = 0;; successes++) {
        /* A removal is tried twice, so its failure would let the change through too soon. */
        struct fault fault = { .successes = successes, .spared_actions = FILE_ACTION_REMOVE };
        memory_file_system_observe(fs, (struct file_observer){ fail_once, &fault });
        const bool is_changed = change();
        memory_file_system_observe(fs, (struct file_observer){ 0 });
        upkeep_run(master);
        if (is_changed) {
            assert_true(successes > 3);
            return;
        }
        assert_true(fault.has_struck);
        assert_string_equal(describe_user_tables(), before);
    }
}

static void assert_families_agree(const char *directory, const struct region *region)
{
    struct file_names found;
    require(root->fs->list(root->fs,
                           arena_format(&arena, "%s/%s", directory, region->info.encoded_name.ptr),
                           &arena, &found, &error));
    for (size_t i = 0; i < found.count; i++)
        if (strchr(found.names[i], '.') == NULL &&
            table_schema_find_family(region->schema, span_of_text(found.names[i])) < 0)
            fail_msg("the descriptor lacks the family %s", found.names[i]);
}

static void assert_regions_agree(const struct table *table)
{
    const char *directory = table_directory_path(root->path, table->name, &arena);
    for (size_t i = 0; i < table->region_count; i++) {
        const char *path = arena_format(&arena, "%s/%s/.regioninfo", directory,
                                        table->regions[i]->info.encoded_name.ptr);
        struct span content;
        require(file_system_read_whole(root->fs, path, KIB, &arena, &content, &error));
        assert_true(span_starts_with(content, PROTOBUF_MAGIC));
        assert_families_agree(directory, table->regions[i]);
    }
    const Pb__TableSchema *stored =
        root_directory_read_descriptor(root, table->name, &arena, &error);
    require(stored != NULL);
    assert_true(span_equal(protobuf_pack(&stored->base, &arena), table->descriptor));
    struct file_names found;
    require(root->fs->list(root->fs, directory, &arena, &found, &error));
    for (size_t i = 0; i < found.count; i++) {
        const struct span name = span_of_text(found.names[i]);
        bool is_known = name.ptr[0] == '.' || table_find_region(table, name) < table->region_count;
        for (const struct parent *parent = table->parents; parent != NULL; parent = parent->next)
            is_known |= span_equal(parent->info.encoded_name, name);
        if (!is_known)
            fail_msg("%s/%s is not in meta", directory, found.names[i]);
    }
}

void assert_directory_agrees_with_meta(void)
{
    struct intent intent;
    require(root_directory_read_intent(root, &arena, &intent, &error));
    assert_int_equal(intent.table.len, 0);
    struct table_names directories;
    require(root_directory_list_tables(root, &arena, &directories, &error));
    assert_int_equal(directories.count, master->tables.count);
    for (size_t i = 0; i < master->tables.count; i++)
        assert_regions_agree(master->tables.tables[i]);
}
