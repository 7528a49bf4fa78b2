#include "regionstore/files/archive.h"

#include "regionstore/files/archiving.h"
#include "regionstore/files/loading.h"

#define MOVE_ATTEMPTS_MAX 3

pthread_mutex_t archive_lock = PTHREAD_MUTEX_INITIALIZER;

static bool move_file(struct file_work *work, const char *from, const char *to, int64_t now_ms)
{
    struct file_status status;
    /* The time to live counts from now, not from when the file was written. */
    return work_stat(work, from, &status) &&
           (status.kind != FILE_REGULAR ||
            (work->fs->set_modified_time(work->fs, from, now_ms, work->error) &&
             work_rename(work, from, to)));
}

static bool move_files(struct file_work *work, const char *family_path, struct file_names names,
                       int64_t now_ms)
{
    const char *archive = work_mirror_path(work, ARCHIVE_DIRECTORY, family_path);
    pthread_mutex_lock(&archive_lock);
    bool is_moved = work_make_path(work, work->root, archive);
    for (size_t i = 0; is_moved && i < names.count; i++)
        is_moved = move_file(work, work_join(work, family_path, names.names[i]),
                             work_join(work, archive, names.names[i]), now_ms);
    is_moved = is_moved && work_sync(work, archive);
    pthread_mutex_unlock(&archive_lock);
    return is_moved;
}

/* A cluster's master removes empty directories from the archive, and does not take our lock. */
static bool has_lost_directory(struct file_work *work, const char *family_path)
{
    struct error ignored;
    struct file_status status;
    return work->fs->stat(work->fs, work_mirror_path(work, ARCHIVE_DIRECTORY, family_path), &status,
                          &ignored) &&
           status.kind == FILE_ABSENT;
}

bool archive_names(struct file_work *work, const char *family_path, struct file_names names,
                   int64_t now_ms)
{
    if (names.count == 0)
        return true;
    for (int attempt = 1; !move_files(work, family_path, names, now_ms); attempt++)
        if (attempt == MOVE_ATTEMPTS_MAX || !has_lost_directory(work, family_path))
            return false;
    return work_sync(work, family_path);
}

bool add_back_reference(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, const struct file_name *link)
{
    struct arena *arena = &work->arena;
    const char *target =
        table_directory_path(work->root, table_name_unescape(link->linked_table, arena), arena);
    target = work_join_span(work, target, link->linked_region);
    target = work_join_span(work, target, family_name(&directory->schema->families[family]));
    const char *folder = arena_format(arena, "%s/" BACK_REFERENCES_PREFIX "%.*s",
                                      work_mirror_path(work, ARCHIVE_DIRECTORY, target),
                                      (int)link->hfile.len, link->hfile.ptr);
    const struct span region = directory->info->encoded_name;
    const struct span table = table_name_escape(directory->info->table, arena);
    const char *path = arena_format(arena, "%s/%.*s.%.*s", folder, (int)region.len, region.ptr,
                                    (int)table.len, table.ptr);
    pthread_mutex_lock(&archive_lock);
    const bool is_added = work_make_path(work, work->root, folder) &&
                          work_create(work, path, SPAN_LITERAL("")) && work_sync(work, folder);
    pthread_mutex_unlock(&archive_lock);
    return is_added;
}

static bool archive_family_files(struct file_work *work, const struct region_directory *directory,
                                 struct store_file *const *files, size_t count, int64_t now_ms)
{
    /* A replaced file that lingers goes first: it would count again once nothing named it. */
    struct name_set names = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct file_names replaced = replaced_names(files[i], &work->arena);
        for (size_t j = 0; j < replaced.count; j++)
            name_set_add(&names, replaced.names[j], &work->arena);
    }
    for (size_t i = 0; i < count; i++)
        name_set_add(&names, files[i]->name, &work->arena);
    return archive_names(work, region_family_path(directory, files[0]->family, &work->arena),
                         (struct file_names){ names.names, names.count }, now_ms);
}

bool archive_store_files(const struct region_directory *directory, struct store_file *const *files,
                         size_t count, int64_t now_ms, struct error *error)
{
    struct file_work work = work_in(directory, error);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && files[end]->family == files[first]->family)
            end++;
        if (!archive_family_files(&work, directory, files + first, end - first, now_ms))
            return work_end(&work, false);
    }
    return work_end(&work, true);
}

/* Leaves out the names that start with a dot. */
static bool list_visible(struct file_work *work, const char *path, struct file_names *visible)
{
    struct file_names names;
    if (!work_list(work, path, &names))
        return false;
    *visible = (struct file_names){ .names = names.names };
    for (size_t i = 0; i < names.count; i++)
        if (names.names[i][0] != '.')
            visible->names[visible->count++] = names.names[i];
    return true;
}

static bool archive_families(struct file_work *work, const char *region_path, int64_t now_ms)
{
    struct file_names families;
    if (!list_visible(work, region_path, &families))
        return false;
    for (size_t i = 0; i < families.count; i++) {
        const char *path = work_join(work, region_path, families.names[i]);
        struct file_names files;
        if (strcmp(families.names[i], EDITS_DIRECTORY) != 0 &&
            !(list_visible(work, path, &files) && archive_names(work, path, files, now_ms)))
            return false;
    }
    return true;
}

bool archive_dropped_families(const struct region_directory *directory, int64_t now_ms,
                              struct error *error)
{
    struct file_work work = work_in(directory, error);
    const char *region_path = region_directory_path(directory, &work.arena);
    struct file_names families;
    bool is_archived = list_visible(&work, region_path, &families);
    for (size_t i = 0; is_archived && i < families.count; i++) {
        const char *name = families.names[i];
        if (strcmp(name, EDITS_DIRECTORY) == 0 ||
            table_schema_find_family(directory->schema, span_of_text(name)) >= 0)
            continue;
        const char *path = work_join(&work, region_path, name);
        struct file_names files;
        is_archived = list_visible(&work, path, &files) &&
                      archive_names(&work, path, files, now_ms) &&
                      file_system_delete_tree(work.fs, path, error);
    }
    return work_end(&work, is_archived);
}

bool archive_region(struct file_system *fs, const char *root, const struct region_info *region,
                    int64_t now_ms, struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    const char *path = work_join_span(&work, table_directory_path(root, region->table, &work.arena),
                                      region->encoded_name);
    return work_end(&work, archive_families(&work, path, now_ms) &&
                               file_system_delete_tree(fs, path, error));
}

bool archive_table(struct file_system *fs, const char *root, struct span table, int64_t now_ms,
                   struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    const char *path = table_directory_path(root, table, &work.arena);
    struct file_names regions;
    bool is_archived = list_visible(&work, path, &regions);
    for (size_t i = 0; is_archived && i < regions.count; i++)
        is_archived = archive_families(&work, work_join(&work, path, regions.names[i]), now_ms);
    return work_end(&work, is_archived && file_system_delete_tree(fs, path, error));
}
