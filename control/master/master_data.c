#include "control/master/master_data.h"

#include "base/clock.h"
#include "regionstore/hfile/hfile_writer.h"

static bool write_location(struct file_system *fs, const char *path, struct catalog *catalog,
                           struct arena *arena, struct error *error)
{
    const struct hfile_writer_options options = { .is_meta = true, .created_ms = clock_wall_ms() };
    struct hfile_writer *writer = hfile_writer_create(fs, path, &options, error);
    if (writer == NULL)
        return false;
    const struct cell *cells;
    const size_t count = catalog_own_cells(catalog, arena, &cells);
    for (size_t i = 0; i < count; i++) {
        if (!hfile_writer_add(writer, &cells[i], 1, error)) {
            hfile_writer_abandon(writer);
            return false;
        }
    }
    return hfile_writer_finish(writer, &(struct hfile_origin){ .max_sequence_id = 1 }, error);
}

static bool write_draft(const struct root_directory *root, const char *draft,
                        struct catalog *catalog, struct arena *arena, struct error *error)
{
    struct file_system *fs = root->fs;
    const struct span none = { 0 };
    const struct region_info info =
        region_info_make(arena, SPAN_LITERAL("master:store"), none, none, 1);
    const char *family = arena_format(arena, "%s/" MASTER_REGION_PATH "/" INFO_FAMILY, draft);
    /* A store file's name is hexadecimal. */
    const char *file =
        arena_format(arena, "%s/%032jx", family, (uintmax_t)catalog->identity->start_code);
    return file_system_delete_tree(fs, draft, error) && file_system_make_path(fs, family, error) &&
           file_system_make_path(fs, arena_format(arena, "%s/WALs", draft), error) &&
           root_directory_write_region(root, arena_format(arena, "%s/" MASTER_TABLE_PATH, draft),
                                       &info, error) &&
           write_location(fs, file, catalog, arena, error) && fs->sync_directory(fs, family, error);
}

/* A crash between the two renames leaves no MasterData, and stock then refuses to start. */
bool master_data_write(const struct root_directory *root, struct catalog *catalog,
                       struct error *error)
{
    struct file_system *fs = root->fs;
    struct arena arena = { 0 };
    const char *path = arena_format(&arena, "%s/" MASTER_DATA, root->path);
    const char *draft = arena_format(&arena, "%s/." MASTER_DATA ".new", root->path);
    const char *former = arena_format(&arena, "%s/." MASTER_DATA ".old", root->path);
    struct file_status status;
    const bool is_written =
        write_draft(root, draft, catalog, &arena, error) &&
        file_system_delete_tree(fs, former, error) && fs->stat(fs, path, &status, error) &&
        (status.kind == FILE_ABSENT || fs->rename(fs, path, former, error)) &&
        fs->rename(fs, draft, path, error) && fs->sync_directory(fs, root->path, error) &&
        file_system_delete_tree(fs, former, error);
    arena_release(&arena);
    return is_written;
}
