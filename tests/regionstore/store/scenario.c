#include "tests/regionstore/store/scenario.h"

#include <unistd.h>

#include "base/byte_order.h"
#include "base/clock.h"
#include "regionstore/files/split.h"
#include "regionstore/region_reader.h"

#define CATALOG_PATH "/catalog"
#define ROW_NAMES "01234567"
#define QUALIFIERS "xy"
#define FAMILIES "ab"
#define ATTEMPTS_MAX 200

/* What stands in for hbase:meta: a file with one of these for each region. */
struct catalog_entry {
    uint64_t id;
    uint32_t first_row;
    uint32_t end_row;
};

/* Notes the first failure. With faults the store may refuse, but must never be wrong. */
static bool expect(struct scenario *scenario, bool is_well, bool is_excused,
                   const struct error *error)
{
    if (!is_well && !is_excused && !scenario->has_failed) {
        scenario->has_failed = true;
        scenario->failure = *error;
    }
    return is_well;
}

static bool attempt(struct scenario *scenario, bool is_well, const struct error *error)
{
    return expect(scenario, is_well, scenario->has_faults, error);
}

static unsigned pick(struct scenario *scenario, size_t limit)
{
    return random_below(&scenario->random, (uint32_t)limit);
}

static struct span letter(const char *letters, unsigned index)
{
    return span_of(letters + index, 1);
}

static struct catalog_entry entry_of(const struct region_info *info)
{
    return (struct catalog_entry){
        info->id, info->start_key.len == 0 ? 0 : (uint32_t)(info->start_key.ptr[0] - '0'),
        info->end_key.len == 0 ? ROW_COUNT : (uint32_t)(info->end_key.ptr[0] - '0')
    };
}

static struct region_info info_of(struct test_store *test, struct catalog_entry entry)
{
    const struct span edge = { 0 };
    return region_info_make(&test->arena, SPAN_LITERAL("t"),
                            entry.first_row == 0 ? edge : letter(ROW_NAMES, entry.first_row),
                            entry.end_row == ROW_COUNT ? edge : letter(ROW_NAMES, entry.end_row),
                            entry.id);
}

static uint32_t columns_of(const struct region *region)
{
    const struct catalog_entry entry = entry_of(&region->info);
    return (uint32_t)((UINT64_C(1) << entry.end_row * COLUMNS_PER_ROW) -
                      (UINT64_C(1) << entry.first_row * COLUMNS_PER_ROW));
}

static bool write_catalog(struct test_store *test, struct error *error)
{
    struct catalog_entry entries[TEST_REGIONS_MAX];
    for (size_t i = 0; i < test->region_count; i++)
        entries[i] = entry_of(&test->infos[i]);
    return file_system_replace(test->fs, CATALOG_PATH,
                               span_of(entries, test->region_count * sizeof *entries), error);
}

static bool start(struct test_store *test, struct error *error)
{
    struct span content;
    /* A killed process may have left the catalog's name unsynced. */
    if (!test->fs->sync_directory(test->fs, "/", error) ||
        !file_system_read_whole(test->fs, CATALOG_PATH, KIB, &test->arena, &content, error))
        return false;
    const struct catalog_entry *entries = (const void *)content.ptr;
    test->region_count = content.len / sizeof *entries;
    for (size_t i = 0; i < test->region_count; i++)
        test->infos[i] = info_of(test, entries[i]);
    return test_store_try_start(test, error);
}

static bool note_value(void *values, const struct cell *cell, struct error *error)
{
    (void)error;
    const int column = (cell->row.ptr[0] - '0') * COLUMNS_PER_ROW +
                       (cell->family.ptr[0] - 'a') * COLUMNS_PER_FAMILY + cell->qualifier.ptr[0] -
                       'x';
    ((unsigned *)values)[column] = load_be32(cell->value.ptr);
    return true;
}

static bool read_values(struct test_store *test, unsigned *values, struct error *error)
{
    memset(values, 0, COLUMN_COUNT * sizeof *values);
    for (size_t i = 0; i < test->region_count; i++)
        if (!region_read(test->regions[i], &QUERY_EVERYTHING, clock_wall_ms(), note_value, values,
                         error))
            return false;
    return true;
}

/* Until it succeeds: the faults are rare, and a store that stays broken is wrong. */
#define INSIST(scenario, call, error)                                                         \
    for (unsigned attempts = 1; !(scenario)->has_failed; attempts++)                          \
        if (expect(scenario, call, (scenario)->has_faults && attempts < ATTEMPTS_MAX, error)) \
    break

static void check(struct scenario *scenario, enum mishap mishap, bool has_restarted)
{
    struct history *history = &scenario->history;
    struct error error;
    unsigned values[COLUMN_COUNT];
    INSIST(scenario, read_values(&scenario->test, values, &error), &error);
    if (scenario->has_failed ||
        !expect(scenario, history_allows(history, &history->promises, mishap, values, &error),
                false, &error) ||
        !has_restarted)
        return;
    pthread_mutex_lock(&scenario->lock);
    history_settle(history, mishap, values);
    pthread_mutex_unlock(&scenario->lock);
}

static unsigned issue(struct scenario *scenario, struct edit edit)
{
    pthread_mutex_lock(&scenario->lock);
    const unsigned number = history_issue(&scenario->history, edit);
    pthread_mutex_unlock(&scenario->lock);
    return number;
}

static void promise(struct scenario *scenario, unsigned number, enum mishap survived)
{
    pthread_mutex_lock(&scenario->lock);
    history_promise(&scenario->history, number, survived);
    pthread_mutex_unlock(&scenario->lock);
}

static void promise_flushed(struct scenario *scenario, uint32_t columns)
{
    pthread_mutex_lock(&scenario->lock);
    history_promise_flushed(&scenario->history, columns);
    pthread_mutex_unlock(&scenario->lock);
}

/* Puts share a timestamp until the next Delete, so that sequence ids must break the ties. */
static struct cell cell_of(const struct scenario *scenario, unsigned column, struct span value)
{
    return (struct cell){
        .row = letter(ROW_NAMES, column / COLUMNS_PER_ROW),
        .family = letter(FAMILIES, column % COLUMNS_PER_ROW / COLUMNS_PER_FAMILY),
        .qualifier = letter(QUALIFIERS, column % COLUMNS_PER_FAMILY),
        .value = value,
        .timestamp = scenario->timestamp,
        .type = value.len > 0 ? CELL_PUT : CELL_DELETE_COLUMN,
    };
}

static void write_row(struct scenario *scenario, struct region *region)
{
    const struct catalog_entry rows = entry_of(&region->info);
    const unsigned row = rows.first_row + pick(scenario, rows.end_row - rows.first_row);
    const uint32_t whole_row = (1 << COLUMNS_PER_ROW) - 1;
    const bool is_delete = pick(scenario, 3) == 0;
    const uint32_t in_row =
        is_delete && pick(scenario, 2) == 0 ? whole_row : 1 + pick(scenario, whole_row);
    const enum durability durability = DURABILITY_SKIP_WAL + pick(scenario, 4);
    const unsigned number =
        issue(scenario, (struct edit){ in_row << row * COLUMNS_PER_ROW, is_delete,
                                       durability >= DURABILITY_SYNC_WAL });
    uint8_t value[300] = { 0 };
    put_be32(value, number);
    struct cell cells[COLUMNS_PER_ROW];
    struct mutation mutation = { .row = letter(ROW_NAMES, row),
                                 .cells = cells,
                                 .is_delete = is_delete,
                                 .durability = durability,
                                 .timestamp = scenario->timestamp };
    for (unsigned i = 0; i < COLUMNS_PER_ROW && !(is_delete && in_row == whole_row); i++)
        if (in_row >> i & 1)
            cells[mutation.cell_count++] = cell_of(scenario, row * COLUMNS_PER_ROW + i,
                                                   span_of(value, is_delete ? 0 : sizeof value));
    scenario->timestamp += is_delete;

    struct error error;
    if (attempt(scenario, region_write_and_wait(region, &mutation, 1, &error), &error))
        promise(scenario, number,
                durability == DURABILITY_FSYNC_WAL  ? POWER_LOSS
                : durability == DURABILITY_SYNC_WAL ? KILL
                                                    : NO_MISHAP);
}

/* One cell is enough to tell whether the family's file is there. */
static bool stage_cell(struct scenario *scenario, const struct region *region, unsigned column,
                       unsigned number, struct staged_file *staged, struct error *error)
{
    uint8_t value[sizeof(uint32_t)];
    put_be32(value, number);
    const struct cell cell = cell_of(scenario, column, span_of(value, sizeof value));
    return test_store_stage(&scenario->test, region, &cell, staged, error);
}

static void bulk_load(struct scenario *scenario, struct region *region)
{
    const unsigned in_a = entry_of(&region->info).first_row * COLUMNS_PER_ROW + pick(scenario, 2);
    const unsigned in_b = in_a + COLUMNS_PER_FAMILY;
    const unsigned number = issue(scenario, (struct edit){ 1U << in_a | 1U << in_b, false, true });
    struct staged_file staged[2];
    struct error error;
    if (attempt(scenario,
                stage_cell(scenario, region, in_a, number, &staged[0], &error) &&
                    stage_cell(scenario, region, in_b, number, &staged[1], &error) &&
                    store_add_files(scenario->test.store, region, staged, 2, &error),
                &error))
        promise(scenario, number, POWER_LOSS);
}

static void flush(struct scenario *scenario, struct region *region)
{
    struct error error;
    if (attempt(scenario, store_flush(scenario->test.store, region, &error), &error))
        promise_flushed(scenario, columns_of(region));
}

static void compact(struct scenario *scenario, struct region *region, bool waits)
{
    store_request_compaction(scenario->test.store, region, EVERY_FAMILY, true);
    while (waits && store_compaction_state(scenario->test.store, region) != COMPACTION_NONE)
        usleep(500);
}

static bool close_parents(struct scenario *scenario, struct region *const *parents, size_t count)
{
    struct error error;
    for (size_t i = 0; i < count; i++) {
        compact(scenario, parents[i], true);
        if (!attempt(scenario, store_close_region(scenario->test.store, parents[i], &error),
                     &error))
            return false;
        promise_flushed(scenario, columns_of(parents[i]));
    }
    return true;
}

/* The children take the place of the closed parents, from that index on. */
static void hand_over(struct scenario *scenario, size_t index, size_t parent_count,
                      const struct region_info *children, size_t child_count)
{
    struct test_store *test = &scenario->test;
    const size_t later_count = test->region_count - index - parent_count;
    for (size_t i = 0; i < parent_count; i++)
        store_unload_region(test->store, test->regions[index + i]);
    memmove(test->infos + index + child_count, test->infos + index + parent_count,
            later_count * sizeof *test->infos);
    memmove(test->regions + index + child_count, test->regions + index + parent_count,
            later_count * sizeof *test->regions);
    memcpy(test->infos + index, children, child_count * sizeof *children);
    test->region_count = index + child_count + later_count;

    struct error error;
    INSIST(scenario, write_catalog(test, &error), &error);
    for (size_t i = index; i < index + child_count; i++) {
        struct region **child = &test->regions[i];
        INSIST(scenario,
               (*child = store_load_region(test->store, &test->infos[i], test->schema, &error)),
               &error);
        if (scenario->has_failed)
            fail_msg("seed %lu: %s", scenario->seed, scenario->failure.message);
        INSIST(scenario, store_open_region(test->store, *child, &error), &error);
    }
}

/* Splits the region, or else merges it with the next. */
static void reshape(struct scenario *scenario, size_t index, bool prefers_merge)
{
    struct test_store *test = &scenario->test;
    const struct catalog_entry rows = entry_of(&test->infos[index]);
    const bool merges = index + 1 < test->region_count && prefers_merge;
    if (!merges && rows.end_row - rows.first_row < 2)
        return;
    const uint32_t end = merges ? entry_of(&test->infos[index + 1]).end_row : rows.end_row;
    const uint32_t middle = merges ? end : (rows.first_row + end) / 2;
    const uint64_t id = ++scenario->last_region_id;
    const struct region_info children[] = {
        info_of(test, (struct catalog_entry){ id, rows.first_row, middle }),
        info_of(test, (struct catalog_entry){ id, merges ? 0 : middle, end }),
    };
    const struct region_directory parents[] = {
        test_store_directory(test, test->regions[index]),
        test_store_directory(test, test->regions[index + merges]),
    };
    const size_t parent_count = merges ? 2 : 1;
    const int64_t now_ms = clock_wall_ms();
    struct error error;
    if (close_parents(scenario, test->regions + index, parent_count) &&
        attempt(scenario,
                merges ? merge_region_files(parents, 2, children, now_ms, &error)
                       : split_region_files(parents, &children[0], &children[1], now_ms, &error),
                &error)) {
        hand_over(scenario, index, parent_count, children, merges ? 1 : 2);
        return;
    }
    for (size_t i = index; i < index + parent_count; i++)
        INSIST(scenario, store_open_region(test->store, test->regions[i], &error), &error);
}

static void stop_after(struct scenario *scenario, enum mishap *mishap)
{
    struct test_store *test = &scenario->test;
    if (*mishap == NO_MISHAP) {
        if (test_store_stop(test))
            promise_flushed(scenario, UINT32_MAX);
        else
            attempt(scenario, false, &(struct error){ .message = "a region did not close" });
        *mishap = KILL;
        return;
    }
    memory_file_system_observe(test->fs, (struct file_observer){ 0 });
    test_store_move_to(test, *mishap == KILL ? memory_file_system_after_kill(test->fs)
                                             : memory_file_system_after_power_loss(test->fs));
    /* What this crash was allowed to take, the next need not bring back. */
    pthread_mutex_lock(&scenario->lock);
    struct promises *promises = &scenario->history.promises;
    memmove(promises->kept[KILL], promises->kept[*mishap], sizeof promises->kept[KILL]);
    pthread_mutex_unlock(&scenario->lock);
    memory_file_system_observe(test->fs, scenario->observer);
}

static void restart(struct scenario *scenario, enum mishap mishap)
{
    struct error error;
    stop_after(scenario, &mishap);
    INSIST(scenario, start(&scenario->test, &error), &error);
    if (!scenario->has_failed)
        check(scenario, mishap, true);
}

static void take_step(struct scenario *scenario)
{
    const size_t index = pick(scenario, scenario->test.region_count);
    struct region *region = scenario->test.regions[index];
    const unsigned choice = pick(scenario, 100);
    if (choice < 66)
        write_row(scenario, region);
    else if (choice < 76)
        flush(scenario, region);
    else if (choice < 82)
        compact(scenario, region, pick(scenario, 2) == 0);
    else if (choice < 86)
        bulk_load(scenario, region);
    else if (choice < 90)
        reshape(scenario, index, pick(scenario, 2) == 0);
    else if (choice < 95)
        restart(scenario, pick(scenario, MISHAP_COUNT));
    else
        check(scenario, NO_MISHAP, false);
}

static bool goes_on(const struct scenario *scenario)
{
    return !scenario->has_failed && !scenario->should_end;
}

static void take_steps(struct scenario *scenario, unsigned count)
{
    for (unsigned step = 0; step < count && goes_on(scenario); step++)
        take_step(scenario);
}

/* However short the run, it has each of the rare steps. A split or a merge also compacts. */
static void take_all_steps(struct scenario *scenario, unsigned random_count)
{
    take_steps(scenario, random_count / 2);
    if (goes_on(scenario))
        bulk_load(scenario, scenario->test.regions[0]);
    for (int merges = 0; merges <= 1 && goes_on(scenario); merges++) {
        reshape(scenario, 0, merges);
        take_steps(scenario, random_count / 4);
    }
}

bool scenario_run(struct scenario *scenario, unsigned step_count)
{
    struct test_store *test = &scenario->test;
    struct error error;
    scenario->random.state = scenario->seed;
    scenario->timestamp = 1;
    scenario->last_region_id = 1;
    test_store_init(test);
    test->settings.flush_bytes = 8 * KIB;
    test->settings.block_multiplier = 100;
    test->settings.wal_roll_bytes = 4 * KIB;
    test->settings.wal_files_max = 3;
    test->settings.cleaner_period_ms = 3;
    test->settings.old_wal_ttl_ms = test->settings.archive_ttl_ms = 0;
    require(write_catalog(test, &error));
    memory_file_system_observe(test->fs, scenario->observer);

    INSIST(scenario, start(test, &error), &error);
    take_all_steps(scenario, step_count);
    if (!scenario->has_failed)
        check(scenario, NO_MISHAP, false);
    if (!scenario->has_failed)
        restart(scenario, KILL + pick(scenario, 2));
    test_store_release(test);
    return !scenario->has_failed;
}

bool scenario_check_crash(const struct scenario *scenario, struct file_system *disk,
                          const struct promises *promises, enum mishap mishap, struct error *error)
{
    struct test_store test;
    unsigned values[COLUMN_COUNT];
    test_store_init(&test);
    test_store_move_to(&test, disk);
    const bool is_right = start(&test, error) && read_values(&test, values, error) &&
                          history_allows(&scenario->history, promises, mishap, values, error);
    test_store_release(&test);
    return is_right;
}
