/* What is built from a file system's own operations. */
#include "base/file_system.h"

#include <libgen.h>

static char *copy_path(const char *path, struct arena *arena)
{
    return arena_format(arena, "%s", path);
}

static bool sync_parent(struct file_system *fs, const char *path, struct error *error)
{
    struct arena arena = { 0 };
    const bool is_synced = fs->sync_directory(fs, dirname(copy_path(path, &arena)), error);
    arena_release(&arena);
    return is_synced;
}

bool file_system_list_if_present(struct file_system *fs, const char *path, struct arena *arena,
                                 struct file_names *names, struct error *error)
{
    struct file_status status;
    *names = (struct file_names){ 0 };
    return fs->stat(fs, path, &status, error) &&
           (status.kind == FILE_ABSENT || fs->list(fs, path, arena, names, error));
}

bool file_system_read_whole(struct file_system *fs, const char *path, size_t bytes_max,
                            struct arena *arena, struct span *content, struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    if (status.bytes > bytes_max)
        return error_set(error, ERROR_IO, "cannot read %s: it is longer than %zu bytes", path,
                         bytes_max);
    struct file *file = fs->open(fs, path, error);
    if (file == NULL)
        return false;
    uint8_t *bytes = arena_alloc(arena, status.bytes);
    const bool is_read = file_read(file, 0, bytes, status.bytes, error);
    file_close(file);
    if (is_read)
        *content = span_of(bytes, status.bytes);
    return is_read;
}

static bool write_synced(struct file_system *fs, const char *path, struct span content,
                         struct error *error)
{
    struct file *file = fs->create(fs, path, error);
    if (file == NULL)
        return false;
    const bool is_synced = file_append(file, content, error) && file_sync(file, error);
    file_close(file);
    return is_synced;
}

bool file_system_replace(struct file_system *fs, const char *path, struct span content,
                         struct error *error)
{
    struct arena arena = { 0 };
    const char *draft = arena_format(&arena, "%s/.%s.tmp", dirname(copy_path(path, &arena)),
                                     basename(copy_path(path, &arena)));
    const bool is_replaced = file_system_delete_tree(fs, draft, error) &&
                             write_synced(fs, draft, content, error) &&
                             fs->rename(fs, draft, path, error) && sync_parent(fs, path, error);
    arena_release(&arena);
    return is_replaced;
}

static bool make_if_missing(struct file_system *fs, const char *path, struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    return status.kind == FILE_DIRECTORY ||
           (fs->make_directory(fs, path, error) && sync_parent(fs, path, error));
}

bool file_system_make_path(struct file_system *fs, const char *path, struct error *error)
{
    struct arena arena = { 0 };
    char *ancestor = copy_path(path, &arena);
    bool is_made = true;
    for (char *end = ancestor; is_made && *end != '\0'; end++) {
        if (*end == '/' && end > ancestor) {
            *end = '\0';
            is_made = make_if_missing(fs, ancestor, error);
            *end = '/';
        }
    }
    arena_release(&arena);
    return is_made && make_if_missing(fs, path, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): the system's limit on a path's length bounds the depth. */
static bool delete_recursively(struct file_system *fs, const char *path, struct error *error)
{
    /* Trying this first removes a symbolic link without entering what it points to. */
    struct error refusal;
    if (fs->remove(fs, path, &refusal))
        return true;
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;

    struct arena arena = { 0 };
    struct file_names children = { 0 };
    bool is_empty = status.kind != FILE_DIRECTORY || fs->list(fs, path, &arena, &children, error);
    for (size_t i = 0; is_empty && i < children.count; i++) {
        const char *child = arena_format(&arena, "%s/%s", path, children.names[i]);
        is_empty = delete_recursively(fs, child, error);
    }
    arena_release(&arena);
    return is_empty && fs->remove(fs, path, error);
}

bool file_system_delete_tree(struct file_system *fs, const char *path, struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    return status.kind == FILE_ABSENT ||
           (delete_recursively(fs, path, error) && sync_parent(fs, path, error));
}
