#include "regionstore/files/bulk_load.h"

#include <inttypes.h>

#include "base/printable.h"
#include "regionstore/files/bulk_check.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/loading.h"

#define COPY_BYTES MIB
#define COMPLETION_ATTEMPTS 3

struct staging {
    struct file_work work;
    const struct region_info *region;
    struct span family;
    const char *source_path;
};

static bool refuse(struct staging *staging, const char *reason)
{
    return error_set(staging->work.error, ERROR_DO_NOT_RETRY, "cannot bulk load %s: %s",
                     staging->source_path, reason);
}

static bool pass_on(struct staging *staging, const struct error *cause)
{
    refuse(staging, cause->message);
    staging->work.error->kind = cause->kind;
    return false;
}

/* What the file says of itself, which is cheap to check before copying it. */
static bool check_summary(struct staging *staging, const struct hfile_info *info)
{
    if (info->cell_count == 0)
        return refuse(staging, "it has no cells");
    if (info->is_meta || staging->region->is_meta)
        return refuse(staging, "neither the file nor the region may be in meta's order");
    if (!region_info_contains(staging->region, info->first_row) ||
        !region_info_contains(staging->region, info->last_row))
        return error_set(staging->work.error, ERROR_WRONG_REGION,
                         "%s crosses the boundary of region %s", staging->source_path,
                         printable(staging->region->name).text);
    return true;
}

static bool check_file(struct staging *staging, const char *path, bool checks_cells)
{
    struct error cause;
    struct hfile *file = hfile_open(staging->work.fs, path, &cause);
    if (file == NULL)
        return pass_on(staging, &cause);
    const bool is_good = check_summary(staging, hfile_info(file)) &&
                         (!checks_cells || bulk_check_cells(file, staging->family, &cause) ||
                          pass_on(staging, &cause));
    hfile_close(file);
    return is_good;
}

static bool copy_file(struct file_work *work, const char *from, const char *to, uint64_t bytes)
{
    struct file *source = work->fs->open(work->fs, from, work->error);
    if (source == NULL)
        return false;
    struct file *copy = work->fs->create(work->fs, to, work->error);
    uint8_t *piece = arena_alloc(&work->arena, MIN(bytes, COPY_BYTES));
    bool is_copied = copy != NULL;
    for (uint64_t offset = 0; is_copied && offset < bytes; offset += COPY_BYTES) {
        const size_t count = MIN(bytes - offset, COPY_BYTES);
        is_copied = file_read(source, offset, piece, count, work->error) &&
                    file_append(copy, span_of(piece, count), work->error);
    }
    is_copied = is_copied && file_sync(copy, work->error);
    if (copy != NULL)
        file_close(copy);
    file_close(source);
    return is_copied;
}

/* It is the copy whose cells are checked, since the client could still change the source. */
static bool stage(struct staging *staging, const char *folder, const char *path)
{
    struct file_work *work = &staging->work;
    struct file_status status;
    if (!work_stat(work, staging->source_path, &status))
        return false;
    if (status.kind != FILE_REGULAR)
        return refuse(staging, "there is no such file");
    return check_file(staging, staging->source_path, false) &&
           file_system_make_path(work->fs, folder, work->error) &&
           copy_file(work, staging->source_path, path, status.bytes) &&
           check_file(staging, path, true);
}

bool bulk_load_stage(const struct region_directory *directory, uint16_t family,
                     const char *source_path, struct arena *arena, struct staged_file *staged,
                     struct error *error)
{
    struct staging staging = {
        .work = work_in(directory, error),
        .region = directory->info,
        .family = family_name(&directory->schema->families[family]),
        .source_path = source_path,
    };
    struct file_work *work = &staging.work;
    const char *folder = work_region_path(work, directory, DRAFTS_DIRECTORY);
    const char *path = arena_format(arena, "%s/%s", folder, file_name_random(&work->arena));
    const bool is_staged = stage(&staging, folder, path);
    if (is_staged)
        *staged = (struct staged_file){ family, path };
    else
        work_discard(work, path);
    return work_end(work, is_staged);
}

void bulk_load_discard(const struct region_directory *directory, const struct staged_file *staged,
                       size_t count)
{
    struct file_work work = work_in(directory, NULL);
    for (size_t i = 0; i < count; i++)
        work_discard(&work, staged[i].path);
}

/* The family's own directory is made now too, since a full disk must not stop a committed batch. */
static bool add_to_batch(struct file_work *work, const struct region_directory *directory,
                         const char *batch, const struct staged_file *staged, const char *name)
{
    const char *folder =
        work_join_span(work, batch, family_name(&directory->schema->families[staged->family]));
    const char *region_path = region_directory_path(directory, &work->arena);
    const char *home = region_family_path(directory, staged->family, &work->arena);
    return work_make_path(work, region_path, home) && work_make_path(work, region_path, folder) &&
           work_rename(work, staged->path, work_join(work, folder, name)) &&
           work_sync(work, folder);
}

static bool complete_and_open(struct file_work *work, const struct region_directory *directory,
                              const char *batch, const struct staged_file *staged,
                              struct file_names names, struct store_files *added)
{
    if (!complete_batch(work, directory, batch))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const uint16_t family = staged[i].family;
        const char *home = region_family_path(directory, family, &work->arena);
        struct store_file *file = open_store_file(work, directory, family, home, names.names[i]);
        if (file == NULL) {
            store_files_release(added);
            return false;
        }
        store_files_add(added, file);
    }
    return true;
}

bool bulk_load_commit(struct region_directory *directory, const struct staged_file *staged,
                      size_t count, uint64_t sequence_id, struct store_files *added,
                      struct error *error)
{
    *added = (struct store_files){ 0 };
    if (count == 0)
        return true;
    struct file_work work = work_in(directory, error);
    struct arena *arena = &work.arena;
    const char *batch = work_join(&work, work_region_path(&work, directory, DRAFTS_DIRECTORY),
                                  file_name_random(arena));
    const char *committed = arena_format(arena, "%s" COMMITTED_BATCH_SUFFIX, batch);
    const char **names = ARENA_NEW(arena, const char *, count);
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++) {
        names[i] =
            arena_format(arena, "%s_SeqId_%" PRIu64 "_", file_name_random(arena), sequence_id);
        is_done = add_to_batch(&work, directory, batch, &staged[i], names[i]);
    }
    if (!is_done || !work_rename(&work, batch, committed)) {
        work_discard(&work, batch);
        return work_end(&work, false);
    }

    /* There is no way back from here. */
    for (unsigned attempt = 0; attempt < COMPLETION_ATTEMPTS; attempt++)
        if (complete_and_open(&work, directory, committed, staged,
                              (struct file_names){ names, count }, added))
            return work_end(&work, true);
    const struct error cause = *error;
    note_stray(directory, &cause);
    error_format(error, cause.kind,
                 "the bulk load is not served, but may take effect when its region is next "
                 "loaded: %s",
                 cause.message);
    return work_end(&work, false);
}
