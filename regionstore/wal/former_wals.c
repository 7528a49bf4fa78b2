#include "regionstore/wal/former_wals.h"

#include <stdlib.h>

#include "regionstore/wal/wal_archive.h"
#include "regionstore/wal/wal_names.h"

/* Hadoop's checksum files are hidden, and so is what a desktop leaves behind. */
static bool is_hidden(const char *name)
{
    return name[0] == '.';
}

static bool find_directories(struct former_wals *former, struct error *error)
{
    const char *parent = arena_format(&former->arena, "%s/" WAL_DIRECTORY, former->root);
    struct file_names servers;
    if (!file_system_list_if_present(former->fs, parent, &former->arena, &servers, error))
        return false;
    former->directories = ARENA_NEW(&former->arena, const char *, servers.count);
    for (size_t i = 0; i < servers.count; i++) {
        const char *name = servers.names[i];
        if (!is_hidden(name) && strcmp(name, former->server_name) != 0)
            former->directories[former->directory_count++] =
                arena_format(&former->arena, "%s/%s", parent, name);
    }
    return true;
}

static bool find_files(struct former_wals *former, const char *directory, struct error *error)
{
    struct file_names files;
    if (!former->fs->list(former->fs, directory, &former->arena, &files, error))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.names[i];
        if (is_hidden(name))
            continue;
        former->wals = memory_resize(former->wals, former->count + 1, sizeof *former->wals);
        former->wals[former->count++] = (struct former_wal){
            .path = arena_format(&former->arena, "%s/%s", directory, name),
            .time_ms = wal_name_time_ms(name),
            .is_meta = wal_name_is_meta(name),
        };
    }
    return true;
}

static int compare_age(const void *left, const void *right)
{
    const struct former_wal *a = left;
    const struct former_wal *b = right;
    if (a->time_ms != b->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    return strcmp(a->path, b->path);
}

bool former_wals_find(struct former_wals *former, struct error *error)
{
    bool is_well = find_directories(former, error);
    for (size_t i = 0; is_well && i < former->directory_count; i++)
        is_well = find_files(former, former->directories[i], error);
    if (former->count > 0)
        qsort(former->wals, former->count, sizeof *former->wals, compare_age);
    return is_well;
}

void former_wals_release(struct former_wals *former)
{
    free(former->wals);
    arena_release(&former->arena);
}

bool former_wals_adopt(struct former_wals *former, struct error *error)
{
    struct file_system *fs = former->fs;
    struct arena *arena = &former->arena;
    const char *parent = arena_format(arena, "%s/" WAL_DIRECTORY, former->root);
    const char *own = arena_format(arena, "%s/%s", parent, former->server_name);
    if (former->count == 0)
        return true;
    /* A file must not move to a directory that a power loss would take away. */
    if (!fs->sync_directory(fs, parent, error))
        return false;
    for (struct former_wal *wal = former->wals; wal < former->wals + former->count; wal++) {
        if (wal->is_meta)
            continue;
        const char *path = arena_format(arena, "%s%s", own, strrchr(wal->path, '/'));
        if (!fs->rename(fs, wal->path, path, error))
            return false;
        wal->path = path;
    }
    return fs->sync_directory(fs, own, error);
}

bool former_wals_archive(struct former_wals *former, bool is_meta, struct error *error)
{
    for (size_t i = 0; i < former->count; i++) {
        struct former_wal *wal = &former->wals[i];
        if (wal->path == NULL || wal->is_meta != is_meta)
            continue;
        if (!wal_archive_file(former->fs, former->root, wal->path, error))
            return false;
        wal->path = NULL;
    }
    return true;
}

bool former_wals_remove_directories(struct former_wals *former, struct error *error)
{
    for (; former->directory_count > 0; former->directory_count--)
        if (!file_system_delete_tree(former->fs, former->directories[former->directory_count - 1],
                                     error))
            return false;
    return true;
}
