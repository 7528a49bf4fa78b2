#include "control/host/region_work.h"

#include <stdlib.h>

#include "base/proto/admin.pb-c.h"
#include "control/host/table_name.h"
#include "regionstore/files/clone.h"
#include "regionstore/files/saved_stamps.h"
#include "regionstore/files/snapshot.h"

struct stamp_collection {
    const struct region *region;
    struct buffer records;
};

static void collect_stamps(void *argument)
{
    struct stamp_collection *collection = argument;
    saved_stamps_collect(&collection->region->stamps, &collection->records);
}

/* After the files have been listed, so that the stamps cover every cell of theirs. */
static void add_stamps(const struct region *region, Pb__SnapshotRegionManifest *manifest,
                       struct arena *arena)
{
    struct stamp_collection collection = { .region = region };
    executor_call(region->owner, collect_stamps, &collection);
    const struct span records = arena_copy(arena, buffer_span(&collection.records));
    buffer_release(&collection.records);
    manifest->has_dorsal_row_stamps = records.len > 0;
    manifest->dorsal_row_stamps = binary_of_span(records);
}

Pb__SnapshotRegionManifest *region_work_describe(const struct host *host, struct region *region,
                                                 struct arena *arena)
{
    const struct region_directory directory = host_directory_of(host, region);
    struct store_files files = store_list_files(host->store, region);
    Pb__SnapshotRegionManifest *manifest = snapshot_describe_region(&directory, &files, arena);
    store_files_release(&files);
    add_stamps(region, manifest, arena);
    return manifest;
}

struct work {
    struct host *host;
    struct arena arena;
    struct error *error;
};

static bool end_work(struct work *work, bool is_done)
{
    arena_release(&work->arena);
    return is_done;
}

static void *unpack(struct work *work, const ProtobufCMessageDescriptor *type,
                    struct span parameter)
{
    void *message = protobuf_unpack(type, parameter, &work->arena);
    if (message == NULL)
        error_format(work->error, ERROR_DO_NOT_RETRY, "The %s is malformed", type->short_name);
    return message;
}

static bool flush(struct work *work, const Pb__FlushRegionParameter *request)
{
    const struct region_info info = region_info_of_message(request->region, &work->arena);
    struct region *region = host_retain_region(work->host, info.encoded_name, work->error);
    if (region == NULL)
        return false;
    /* The master has checked the families, and an older schema may lack one. All are flushed. */
    const bool is_flushed = store_flush(work->host->store, region, work->error);
    region_release(region);
    return is_flushed;
}

bool region_work_flush(struct host *host, struct span parameter, struct error *error)
{
    struct work work = { .host = host, .error = error };
    const Pb__FlushRegionParameter *request =
        unpack(&work, &pb__flush_region_parameter__descriptor, parameter);
    return end_work(&work, request != NULL && flush(&work, request));
}

static bool check_snapshot(const Pb__SnapshotDescription *snapshot, struct error *error)
{
    return snapshot_name_check(snapshot->name, error) &&
           (snapshot->version == SNAPSHOT_LAYOUT_VERSION ||
            error_not_implemented(error, "A snapshot layout other than version 2"));
}

static bool add_to_snapshot(struct work *work, const Pb__SnapshotRegionParameter *request)
{
    struct host *host = work->host;
    const struct region_info info = region_info_of_message(request->region, &work->arena);
    struct region_claim claim;
    host_claim_region(host, &claim, info.encoded_name);
    struct region *region = host_retain_region(host, info.encoded_name, work->error);
    const bool is_added =
        region != NULL &&
        (request->snapshot->type != PB__SNAPSHOT_DESCRIPTION__TYPE__FLUSH ||
         store_flush(host->store, region, work->error)) &&
        snapshot_add_to_draft(store_file_system(host->store), host->options.root->path,
                              request->snapshot->name, info.encoded_name,
                              region_work_describe(host, region, &work->arena), work->error);
    if (region != NULL)
        region_release(region);
    host_end_claim(host, &claim);
    return is_added;
}

bool region_work_snapshot(struct host *host, struct span parameter, struct error *error)
{
    struct work work = { .host = host, .error = error };
    const Pb__SnapshotRegionParameter *request =
        unpack(&work, &pb__snapshot_region_parameter__descriptor, parameter);
    return end_work(&work, request != NULL && check_snapshot(request->snapshot, error) &&
                               add_to_snapshot(&work, request));
}

static const Pb__SnapshotRegionManifest *find_region(const Pb__SnapshotDataManifest *manifest,
                                                     const struct region_info *info)
{
    for (size_t i = 0; i < manifest->n_region_manifests; i++) {
        const Pb__RegionInfo *listed = manifest->region_manifests[i]->region_info;
        if (listed->region_id == info->id &&
            span_equal(span_of_binary(listed->start_key), info->start_key))
            return manifest->region_manifests[i];
    }
    return NULL;
}

static bool verify(struct work *work, const Pb__SnapshotVerifyParameter *request)
{
    const struct root_directory *root = work->host->options.root;
    const struct region_info info = region_info_of_message(request->region, &work->arena);
    const Pb__SnapshotDataManifest *manifest = snapshot_read_draft(
        root->fs, root->path, request->snapshot->name, &work->arena, work->error);
    if (manifest == NULL)
        return false;
    /* As in HBase, it is for the master to count the regions. */
    const Pb__SnapshotRegionManifest *region = find_region(manifest, &info);
    if (region == NULL)
        return true;
    struct table_schema *schema = table_schema_parse_stored(manifest->table_schema, work->error);
    const struct region_directory directory = {
        .fs = root->fs, .root = root->path, .info = &info, .schema = schema
    };
    const bool is_sound = schema != NULL && clone_check_files(region, &directory, work->error);
    free(schema);
    return is_sound;
}

bool region_work_verify_snapshot(struct host *host, struct span parameter, struct error *error)
{
    struct work work = { .host = host, .error = error };
    const Pb__SnapshotVerifyParameter *request =
        unpack(&work, &pb__snapshot_verify_parameter__descriptor, parameter);
    return end_work(&work, request != NULL && check_snapshot(request->snapshot, error) &&
                               verify(&work, request));
}
