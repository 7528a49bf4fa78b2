/*
 * The three calls of HBase's bulk loader. A load copies the client's files into
 * the region's directory, checks the copies, and adds them all at once. The
 * sources are not touched until that has succeeded, so nothing is staged between
 * calls, and the token that stands for a staging directory names none.
 */
#include <errno.h>

#include "base/log.h"
#include "base/printable.h"
#include "base/proto/bulk_load.pb-c.h"
#include "control/host/bulk_source.h"
#include "control/host/services.h"
#include "regionstore/files/bulk_load.h"
#include "regionstore/name_messages.h"

/* After a failure the client looks for its files under this path, so it must be one. */
#define BULK_TOKEN "file:/nonexistent/dorsal-bulk-load"
/* Each holds two descriptors. */
#define BULK_FILES_MAX 4096

struct load {
    struct host *host;
    const Pb__BulkLoadHFileRequest *request;
    struct region *region;
    struct region_directory directory;
    struct bulk_source *sources;
    size_t source_count;
    struct staged_file *staged;
    size_t staged_count;
    struct arena *arena;
    struct error *error;
};

static bool open_sources(struct load *load)
{
    const struct host_options *options = &load->host->options;
    const struct bulk_confinement confinement = { options->tuning.bulk_load_directories,
                                                  options->root->path };
    for (size_t i = 0; i < load->request->n_family_path; i++) {
        const Pb__BulkLoadHFileRequest__FamilyPath *file = load->request->family_path[i];
        if (region_find_family(load->region, span_of_binary(file->family), load->error) < 0 ||
            !bulk_source_open(&load->sources[i], file->path, &confinement, load->arena,
                              load->error))
            return false;
        load->source_count++;
    }
    return true;
}

static bool stage_sources(struct load *load)
{
    for (size_t i = 0; i < load->source_count; i++) {
        const Pb__BulkLoadHFileRequest__FamilyPath *file = load->request->family_path[i];
        const int family =
            table_schema_find_family(load->region->schema, span_of_binary(file->family));
        struct error cause;
        if (!bulk_load_stage(&load->directory, (uint16_t)family, load->sources[i].read_path,
                             load->arena, &load->staged[i], &cause))
            /* If the region was split meanwhile, that is the cause, and the client tries again. */
            return region_check_serving(load->region, load->error) &&
                   error_set(load->error, cause.kind, "Cannot bulk load %s: %s",
                             printable(span_of_text(file->path)).text, cause.message);
        load->staged_count++;
    }
    return true;
}

/* The claim keeps the region open. Flushing first keeps the time under it short. */
static bool add_staged(const struct load *load)
{
    struct host *host = load->host;
    if (!store_flush(host->store, load->region, load->error))
        return false;
    struct region_claim claim;
    host_claim_region(host, &claim, load->region->info.encoded_name);
    const bool is_added =
        store_add_files(host->store, load->region, load->staged, load->staged_count, load->error);
    host_end_claim(host, &claim);
    return is_added;
}

static bool check_loadable(const struct load *load)
{
    if (load->request->n_family_path > BULK_FILES_MAX)
        return error_set(load->error, ERROR_DO_NOT_RETRY,
                         "Dorsal loads at most %d files into a region at once", BULK_FILES_MAX);
    if (load->region->info.is_meta || load->region->schema->is_read_only)
        return error_set(load->error, ERROR_DO_NOT_RETRY, "Cannot bulk load: table %s is read only",
                         printable(load->region->info.table).text);
    return true;
}

static bool run_load(struct load *load)
{
    const Pb__BulkLoadHFileRequest *request = load->request;
    load->directory = host_directory_of(load->host, load->region);
    load->sources = ARENA_NEW(load->arena, struct bulk_source, request->n_family_path);
    load->staged = ARENA_NEW(load->arena, struct staged_file, request->n_family_path);
    const bool is_loaded = request->n_family_path == 0 ||
                           (open_sources(load) && stage_sources(load) && add_staged(load));
    bulk_load_discard(&load->directory, load->staged, load->staged_count);
    for (size_t i = 0; i < load->source_count; i++) {
        if (is_loaded && !request->copy_file && !bulk_source_delete(&load->sources[i]))
            log_warning("loaded %s, but cannot delete it: %s", request->family_path[i]->path,
                        strerror(errno));
        bulk_source_close(&load->sources[i]);
    }
    return is_loaded;
}

HANDLER(bulk_load)
{
    const Pb__BulkLoadHFileRequest *request = (const void *)message;
    struct load load = { .host = context, .request = request, .arena = arena, .error = error };
    load.region = host_retain_region(context, encoded_name_of_specifier(request->region), error);
    if (load.region == NULL)
        return NULL;
    Pb__BulkLoadHFileResponse *response =
        protobuf_new(&pb__bulk_load_hfile_response__descriptor, arena);
    response->loaded = check_loadable(&load) && run_load(&load);
    region_release(load.region);
    /* A file that crosses the region's boundary is no error: the client cuts it in two. */
    return response->loaded || error->kind == ERROR_WRONG_REGION ? &response->base : NULL;
}

HANDLER(prepare_bulk_load)
{
    const Pb__PrepareBulkLoadRequest *request = (const void *)message;
    if (request->region != NULL) {
        struct region *region =
            host_retain_region(context, encoded_name_of_specifier(request->region), error);
        if (region == NULL)
            return NULL;
        region_release(region);
    }
    Pb__PrepareBulkLoadResponse *response =
        protobuf_new(&pb__prepare_bulk_load_response__descriptor, arena);
    response->bulk_token = BULK_TOKEN;
    return &response->base;
}

/* Stock deletes whatever directory the token names. Here there is none to delete. */
HANDLER(cleanup_bulk_load)
{
    return protobuf_new(&pb__cleanup_bulk_load_response__descriptor, arena);
}

struct rpc_service bulk_load_service(struct host *host, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "PrepareBulkLoad", &pb__prepare_bulk_load_request__descriptor, prepare_bulk_load },
        { "BulkLoadHFile", &pb__bulk_load_hfile_request__descriptor, bulk_load },
        { "CleanupBulkLoad", &pb__cleanup_bulk_load_request__descriptor, cleanup_bulk_load },
    };
    return (struct rpc_service){ "ClientService", methods, COUNT_OF(methods), executor, host };
}
