#include "regionstore/files/file_work.h"

#include <assert.h>

#include "base/log.h"

const char *work_join(struct file_work *work, const char *directory, const char *name)
{
    return arena_format(&work->arena, "%s/%s", directory, name);
}

const char *work_join_span(struct file_work *work, const char *directory, struct span name)
{
    return arena_format(&work->arena, "%s/%.*s", directory, (int)name.len, name.ptr);
}

const char *work_region_path(struct file_work *work, const struct region_directory *directory,
                             const char *name)
{
    return work_join(work, region_directory_path(directory, &work->arena), name);
}

const char *work_mirror_path(struct file_work *work, const char *mirror, const char *path)
{
    assert(span_starts_with(span_of_text(path), span_of_text(work->root)));
    return arena_format(&work->arena, "%s/%s%s", work->root, mirror, path + strlen(work->root));
}

bool work_stat(struct file_work *work, const char *path, struct file_status *status)
{
    return work->fs->stat(work->fs, path, status, work->error);
}

bool work_exists(struct file_work *work, const char *path, bool *exists)
{
    struct file_status status;
    if (!work_stat(work, path, &status))
        return false;
    *exists = status.kind != FILE_ABSENT;
    return true;
}

bool work_list(struct file_work *work, const char *path, struct file_names *names)
{
    struct file_status status;
    *names = (struct file_names){ 0 };
    return work_stat(work, path, &status) &&
           (status.kind != FILE_DIRECTORY ||
            work->fs->list(work->fs, path, &work->arena, names, work->error));
}

bool work_list_directories(struct file_work *work, const char *path, struct file_names *names)
{
    struct file_names all;
    if (!work_list(work, path, &all))
        return false;
    *names = (struct file_names){ .names = all.names };
    for (size_t i = 0; i < all.count; i++) {
        struct file_status status;
        if (!work_stat(work, work_join(work, path, all.names[i]), &status))
            return false;
        if (all.names[i][0] != '.' && status.kind == FILE_DIRECTORY)
            names->names[names->count++] = all.names[i];
    }
    return true;
}

bool work_rename(struct file_work *work, const char *from, const char *to)
{
    return work->fs->rename(work->fs, from, to, work->error);
}

bool work_sync(struct file_work *work, const char *directory)
{
    return work->fs->sync_directory(work->fs, directory, work->error);
}

bool work_make_path(struct file_work *work, const char *base, const char *path)
{
    if (!file_system_make_path(work->fs, base, work->error))
        return false;
    const char *parent = base;
    for (const char *end = path + strlen(base); *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char *child = arena_format(&work->arena, "%.*s", (int)(end - path), path);
        if (!work->fs->make_directory(work->fs, child, work->error) || !work_sync(work, parent))
            return false;
        parent = child;
    }
    return true;
}

bool work_create(struct file_work *work, const char *path, struct span content)
{
    bool exists;
    if (!work_exists(work, path, &exists))
        return false;
    if (exists)
        return true;
    struct file *file = work->fs->create(work->fs, path, work->error);
    if (file == NULL)
        return false;
    const bool is_synced = (content.len == 0 || file_append(file, content, work->error)) &&
                           file_sync(file, work->error);
    file_close(file);
    return is_synced;
}

bool work_add_to_family(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, const char *name, struct span content)
{
    const char *folder = region_family_path(directory, family, &work->arena);
    return file_system_make_path(work->fs, folder, work->error) &&
           work_create(work, work_join(work, folder, name), content) && work_sync(work, folder);
}

void work_discard(struct file_work *work, const char *path)
{
    struct error ignored;
    (void)file_system_delete_tree(work->fs, path, &ignored);
}

void note_stray(struct region_directory *directory, const struct error *cause)
{
    if (!atomic_exchange(&directory->may_hold_strays, true))
        log_warning("region %s keeps its delete markers until it is loaded again, because a "
                    "file could be neither committed nor withdrawn: %s",
                    (const char *)directory->info->encoded_name.ptr, cause->message);
}
