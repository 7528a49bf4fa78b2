#include "regionstore/files/bulk_load.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/printable.h"
#include "regionstore/cell_position.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/loading.h"
#include "regionstore/hfile/hfile_stream.h"

#define COPY_BYTES MIB

struct staging {
    struct file_work work;
    const struct region_info *region;
    struct span family;
    const char *source_path;

    /* The cell before the one being checked. */
    struct buffer row;
    struct buffer qualifier;
    struct cell_position position;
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

static struct span remember(struct buffer *buffer, struct span bytes)
{
    buffer_truncate(buffer, 0);
    buffer_append(buffer, bytes);
    return buffer_span(buffer);
}

/* Reads and compactions trust a file's order and its summary. NULL if the cell bears both out. */
static const char *find_fault(struct staging *staging, const struct hfile_info *info,
                              const struct cell *cell)
{
    const struct cell_position position = { cell->qualifier, cell->timestamp, cell->type, 0 };
    if (!span_equal(cell->family, staging->family))
        return "is of another family";
    if (cell->row.len == 0 || cell->row.len > ROW_BYTES_MAX || cell->timestamp < 0 ||
        (cell->type != CELL_PUT && !cell_type_is_delete(cell->type)))
        return "has an invalid key";
    if (span_compare(cell->row, info->first_row) < 0 ||
        span_compare(cell->row, info->last_row) > 0 || cell->timestamp < info->min_timestamp ||
        cell->timestamp > info->max_timestamp ||
        (cell->type == CELL_PUT && cell->timestamp < info->earliest_put_timestamp))
        return "is outside the ranges that the file declares";
    const int order = span_compare(buffer_span(&staging->row), cell->row);
    if (order > 0 || (order == 0 && cell_position_compare(&staging->position, &position) > 0))
        return "is out of order";
    remember(&staging->row, cell->row);
    staging->position = position;
    staging->position.qualifier = remember(&staging->qualifier, cell->qualifier);
    return NULL;
}

static bool check_stream(struct staging *staging, const struct hfile_info *info,
                         struct hfile_stream *stream)
{
    for (uint64_t count = 0;; count++) {
        const struct streamed_cell *next;
        struct error cause;
        if (!hfile_stream_next(stream, &next, &cause))
            return pass_on(staging, &cause);
        if (next == NULL)
            return count == info->cell_count ||
                   refuse(staging, "it does not have as many cells as it declares");
        const char *fault = find_fault(staging, info, &next->cell);
        if (fault != NULL)
            return refuse(staging, arena_format(&staging->work.arena, "a cell in row %s %s",
                                                printable(next->cell.row).text, fault));
    }
}

static bool check_file(struct staging *staging, const char *path, bool checks_cells)
{
    struct error cause;
    struct hfile *file = hfile_open(staging->work.fs, path, &cause);
    if (file == NULL)
        return pass_on(staging, &cause);
    bool is_good = check_summary(staging, hfile_info(file));
    if (is_good && checks_cells) {
        struct hfile_stream *stream = hfile_stream_open(file, SPAN_LITERAL(""));
        is_good = check_stream(staging, hfile_info(file), stream);
        hfile_stream_close(stream);
    }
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
    buffer_release(&staging.row);
    buffer_release(&staging.qualifier);
    return work_end(work, is_staged);
}

void bulk_load_discard(const struct region_directory *directory, const struct staged_file *staged,
                       size_t count)
{
    struct file_work work = work_in(directory, NULL);
    for (size_t i = 0; i < count; i++)
        work_discard(&work, staged[i].path);
}

static bool add_to_batch(struct file_work *work, const struct region_directory *directory,
                         const char *batch, const struct staged_file *staged, const char *name)
{
    const char *folder =
        work_join_span(work, batch, family_name(&directory->schema->families[staged->family]));
    return work_make_path(work, region_directory_path(directory, &work->arena), folder) &&
           work_rename(work, staged->path, work_join(work, folder, name)) &&
           work_sync(work, folder);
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

    is_done = complete_batch(&work, directory, committed);
    for (size_t i = 0; is_done && i < count; i++) {
        const uint16_t family = staged[i].family;
        struct store_file *file = open_store_file(
            &work, directory, family, region_family_path(directory, family, arena), names[i]);
        is_done = file != NULL;
        if (is_done)
            store_files_add(added, file);
    }
    if (!is_done) {
        store_files_release(added);
        note_stray(directory, error);
    }
    return work_end(&work, is_done);
}
