#include "control/master/snapshots.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/region_work.h"
#include "control/host/table_name.h"
#include "control/master/namespaces.h"
#include "control/master/schema_change.h"
#include "control/master/table_plan.h"
#include "regionstore/files/archive.h"

#define TTL_SECONDS_MAX (INT64_MAX / 1000)

static bool is_expired(const Pb__SnapshotDescription *description)
{
    return description->creation_time > 0 && description->ttl > 0 &&
           description->ttl < TTL_SECONDS_MAX &&
           description->ttl * 1000 < clock_wall_ms() - description->creation_time;
}

static bool check_not_expired(const Pb__SnapshotDescription *description, struct error *error)
{
    return !is_expired(description) ||
           error_set(error, ERROR_SNAPSHOT_EXPIRED, "TTL for snapshot '%s' has already expired.",
                     printable(span_of_text(description->name)).text);
}

/* A request may spell out the default namespace. */
static struct span plain_table_name(struct span table)
{
    const struct span prefix = SPAN_LITERAL(DEFAULT_NAMESPACE ":");
    const bool is_spelt_out = span_starts_with(table, prefix) &&
                              memchr(table.ptr + prefix.len, ':', table.len - prefix.len) == NULL;
    return is_spelt_out ? span_after(table, prefix.len) : table;
}

static struct span table_of(const Pb__SnapshotDescription *description)
{
    return plain_table_name(span_of_text(description->table == NULL ? "" : description->table));
}

static bool check_user_table(struct span table, struct error *error)
{
    return table_name_check(table, error) &&
           (!name_is_of_system_table(table) ||
            error_set(error, ERROR_DO_NOT_RETRY, "System table snapshots are not allowed"));
}

bool snapshots_check_exists(const struct master *master, const char *name, enum error_kind missing,
                            struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    struct error illegal;
    bool exists = false;
    if (snapshot_name_check(name, &illegal) &&
        !snapshot_exists(root->fs, root->path, name, &exists, error))
        return false;
    return exists || error_set(error, missing, "Snapshot '%s' doesn't exist on the filesystem",
                               printable(span_of_text(name)).text);
}

/* Taking. */

static bool check_request(const struct master *master, const Pb__SnapshotDescription *request,
                          struct arena *arena, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    bool exists;
    struct snapshot_list others;
    if (!snapshot_name_check(request->name, error) || !check_user_table(table_of(request), error) ||
        !snapshot_exists(root->fs, root->path, request->name, &exists, error) ||
        !snapshot_list(root->fs, root->path, arena, &others, error))
        return false;
    if (exists)
        return error_set(error, ERROR_SNAPSHOT_EXISTS,
                         "Snapshot '%s' already stored on the filesystem.", request->name);
    if (request->has_version && request->version != SNAPSHOT_LAYOUT_VERSION)
        return error_not_implemented(error, "A snapshot layout other than version 2");
    if (others.count >= SNAPSHOTS_MAX ||
        protobuf_c_message_get_packed_size(&request->base) > SNAPSHOT_DESCRIPTION_BYTES_MAX)
        return error_set(error, ERROR_SNAPSHOT_CREATION,
                         "Dorsal allows %d snapshots, each with a description of %zu bytes",
                         SNAPSHOTS_MAX, SNAPSHOT_DESCRIPTION_BYTES_MAX);
    return check_not_expired(request, error);
}

static Pb__SnapshotDescription complete_description(Pb__SnapshotDescription description,
                                                    const struct table *table)
{
    description.has_creation_time = description.has_ttl = true;
    description.has_version = description.has_type = true;
    description.version = SNAPSHOT_LAYOUT_VERSION;
    if (description.creation_time == 0)
        description.creation_time = clock_wall_ms();
    if (description.ttl == -1 || description.ttl > TTL_SECONDS_MAX)
        description.ttl = 0;
    if (!table->is_enabled)
        description.type = PB__SNAPSHOT_DESCRIPTION__TYPE__DISABLED;
    return description;
}

/* HBase clones the parent of a split too, so that its links keep what the daughters refer to. */
static bool add_split_parent(const struct master *master, const struct table *table,
                             const struct parent *parent, Pb__SnapshotDataManifest *manifest,
                             struct arena *arena, struct error *error)
{
    struct region_directory directory = host_directory_of(master->host, table->regions[0]);
    directory.info = &parent->info;
    struct store_files files;
    if (!region_directory_load(&directory, &files, error))
        return false;
    Pb__SnapshotRegionManifest *region = snapshot_describe_region(&directory, &files, arena);
    store_files_release(&files);
    region->region_info->offline = region->region_info->split = true;
    manifest->region_manifests[manifest->n_region_manifests++] = region;
    return true;
}

/* The snapshot's MAX_FILESIZE is for the clones of a table that has none of its own. */
static void offer_max_file_size(Pb__TableSchema *descriptor, int64_t bytes, struct arena *arena)
{
    const struct span key = SPAN_LITERAL("MAX_FILESIZE");
    const size_t count = descriptor->n_attributes;
    Pb__BytesBytesPair **attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, count + 1);
    for (size_t i = 0; i < count; i++) {
        attributes[i] = descriptor->attributes[i];
        if (span_equal(span_of_binary(attributes[i]->first), key))
            return;
    }
    attributes[count] = protobuf_new(&pb__bytes_bytes_pair__descriptor, arena);
    attributes[count]->first = binary_of_span(key);
    attributes[count]->second =
        binary_of_span(span_of_text(arena_format(arena, "%" PRId64, bytes)));
    descriptor->attributes = attributes;
    descriptor->n_attributes++;
}

static bool write_snapshot(struct master *master, const struct table *table,
                           Pb__SnapshotDescription description, struct arena *arena,
                           struct error *error)
{
    Pb__SnapshotDataManifest manifest = PB__SNAPSHOT_DATA_MANIFEST__INIT;
    manifest.table_schema = table_descriptor(table, arena);
    if (description.max_file_size > 0)
        offer_max_file_size(manifest.table_schema, description.max_file_size, arena);
    manifest.region_manifests = ARENA_NEW(arena, Pb__SnapshotRegionManifest *,
                                          table->region_count + table_count_parents(table));
    for (size_t i = 0; i < table->region_count; i++)
        manifest.region_manifests[manifest.n_region_manifests++] =
            region_work_describe(master->host, table->regions[i], arena);
    for (const struct parent *parent = table->parents; parent != NULL; parent = parent->next)
        if (parent->merged_row.len == 0 &&
            !add_split_parent(master, table, parent, &manifest, arena, error))
            return false;
    const struct root_directory *root = master->host->options.root;
    return snapshot_write(root->fs, root->path, &(struct snapshot){ &description, &manifest },
                          error);
}

static bool take(struct master *master, const Pb__SnapshotDescription *request, struct arena *arena,
                 struct error *error)
{
    if (!check_request(master, request, arena, error))
        return false;
    const struct table *table = table_set_find(&master->tables, table_of(request));
    if (table == NULL)
        return error_set(error, ERROR_SNAPSHOT_CREATION,
                         "Table '%s' doesn't exist, can't take snapshot.", request->table);
    const Pb__SnapshotDescription description = complete_description(*request, table);
    if (description.type != PB__SNAPSHOT_DESCRIPTION__TYPE__SKIPFLUSH &&
        !master_flush_table(master, table, error))
        return false;
    archive_pause_cleaning();
    const bool is_written = write_snapshot(master, table, description, arena, error);
    archive_resume_cleaning();
    if (is_written)
        log_info("took the snapshot %s of table %s", request->name, request->table);
    return is_written;
}

bool snapshots_take(struct master *master, const Pb__SnapshotDescription *request,
                    struct error *error)
{
    struct arena arena = { 0 };
    master_begin_change(master);
    const bool is_taken = take(master, request, &arena, error);
    master_end_change(master);
    arena_release(&arena);
    return is_taken;
}

/* Restoring. */

static int by_start_key(const void *a, const void *b)
{
    return span_compare(
        span_of_binary((*(Pb__SnapshotRegionManifest *const *)a)->region_info->start_key),
        span_of_binary((*(Pb__SnapshotRegionManifest *const *)b)->region_info->start_key));
}

/* Split parents are left out: clone.h gives references parents of their own. */
static bool plan_regions(const Pb__SnapshotDataManifest *manifest, struct table_plan *plan,
                         struct arena *arena, struct error *error)
{
    Pb__SnapshotRegionManifest **sources =
        ARENA_NEW(arena, Pb__SnapshotRegionManifest *, manifest->n_region_manifests);
    size_t count = 0;
    for (size_t i = 0; i < manifest->n_region_manifests; i++)
        if (!manifest->region_manifests[i]->region_info->split)
            sources[count++] = manifest->region_manifests[i];
    qsort(sources, count, sizeof *sources, by_start_key);

    ProtobufCBinaryData *keys = ARENA_NEW(arena, ProtobufCBinaryData, count);
    bool is_covered = count > 0;
    struct span boundary = { 0 };
    for (size_t i = 0; i < count; i++) {
        const Pb__RegionInfo *info = sources[i]->region_info;
        if (!table_name_check(table_name_of_message(info->table_name, arena), error))
            return false;
        is_covered &= span_equal(span_of_binary(info->start_key), boundary);
        keys[i] = info->end_key;
        boundary = span_of_binary(info->end_key);
    }
    if (!is_covered || boundary.len > 0)
        return error_set(error, ERROR_SNAPSHOT_CORRUPTED,
                         "The snapshot's regions have a hole or an overlap");
    plan->sources = sources;
    plan->split_keys = keys;
    plan->split_key_count = count - 1;
    return true;
}

static bool check_target(const struct master *master, const Pb__SnapshotDescription *description,
                         struct span table, struct error *error)
{
    if (table_set_find(&master->tables, table) == NULL)
        return true;
    if (!span_equal(table, table_of(description)))
        return error_set(error, ERROR_TABLE_EXISTS, "%s", printable(table).text);
    return schema_find_disabled_table(master, table, error) != NULL;
}

static bool restore(struct master *master, const char *name, struct span table, struct arena *arena,
                    struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    struct snapshot snapshot;
    struct table_plan plan = { .is_enabled = table_set_find(&master->tables, table) == NULL };
    if (!check_user_table(table, error) ||
        namespaces_find(master, table_namespace(table), error) == NULL ||
        !snapshots_check_exists(master, name, ERROR_SNAPSHOT_NOT_FOUND, error) ||
        !snapshot_read(root->fs, root->path, name, arena, &snapshot, error) ||
        !check_not_expired(snapshot.description, error) ||
        !check_target(master, snapshot.description, table, error) ||
        !plan_regions(snapshot.manifest, &plan, arena, error))
        return false;
    snapshot.manifest->table_schema->table_name = table_name_message(table, arena);
    plan.descriptor = snapshot.manifest->table_schema;
    struct table_schema *schema = table_schema_parse_stored(plan.descriptor, error);
    plan.schema = schema;
    const bool is_restored = schema != NULL && table_plan_carry_out(master, &plan, error);
    if (is_restored)
        log_info("made table %.*s from the snapshot %s", (int)table.len, table.ptr, name);
    free(schema);
    return is_restored;
}

bool snapshots_restore(struct master *master, const char *name, struct span table,
                       struct error *error)
{
    struct arena arena = { 0 };
    master_begin_change(master);
    const bool is_restored = restore(master, name, plain_table_name(table), &arena, error);
    master_end_change(master);
    arena_release(&arena);
    return is_restored;
}

/* Deleting. */

static bool discard(const struct master *master, const char *name, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    archive_pause_cleaning();
    const bool is_deleted = snapshot_delete(root->fs, root->path, name, error);
    archive_resume_cleaning();
    if (is_deleted)
        log_info("deleted the snapshot %s", printable(span_of_text(name)).text);
    return is_deleted;
}

bool snapshots_delete(struct master *master, const char *name, struct error *error)
{
    master_begin_change(master);
    const bool is_deleted = snapshots_check_exists(master, name, ERROR_SNAPSHOT_NOT_FOUND, error) &&
                            discard(master, name, error);
    master_end_change(master);
    return is_deleted;
}

bool snapshots_delete_expired(struct master *master, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    struct arena arena = { 0 };
    struct snapshot_list list;
    master_begin_change(master);
    bool is_well = snapshot_list(root->fs, root->path, &arena, &list, error);
    for (size_t i = 0; is_well && i < list.count; i++)
        is_well =
            !is_expired(list.descriptions[i]) || discard(master, list.descriptions[i]->name, error);
    master_end_change(master);
    arena_release(&arena);
    return is_well;
}
