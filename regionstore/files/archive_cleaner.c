/* Walks archive/data/<namespace>/<table>/<region>/<family>/ and deletes what nothing needs. */
#include <search.h>
#include <stdlib.h>

#include "base/log.h"
#include "regionstore/files/archive.h"
#include "regionstore/files/archiving.h"
#include "regionstore/files/snapshot.h"

static pthread_mutex_t cleaning_lock = PTHREAD_MUTEX_INITIALIZER;

enum level {
    LEVEL_NAMESPACE,
    LEVEL_TABLE,
    LEVEL_REGION,
    LEVEL_FAMILY,
    LEVELS,
};

struct cleaner {
    struct file_work *work;
    int64_t archived_by_ms;
    void *in_snapshots;        /* A tree of file names. Each is there once, however many name it. */
    const char *place[LEVELS]; /* The names on the way to the current directory. */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_in_snapshot(const struct cleaner *cleaner, const char *name)
{
    return tfind(name, &cleaner->in_snapshots, compare_names) != NULL;
}

static void keep_name(struct cleaner *cleaner, const char *name)
{
    if (is_in_snapshot(cleaner, name))
        return;
    if (tsearch(memory_copy(span_of_text(name)), &cleaner->in_snapshots, compare_names) == NULL)
        log_fatal("out of memory: cannot note the files of the snapshots");
}

static void keep_for_snapshot(struct cleaner *cleaner, const char *name, struct arena *scratch)
{
    struct file_name parts;
    keep_name(cleaner, name);
    if (file_name_parse(name, &parts) && parts.hfile.len < strlen(name))
        keep_name(cleaner, arena_format(scratch, "%.*s", (int)parts.hfile.len, parts.hfile.ptr));
}

static bool read_manifest(struct cleaner *cleaner, const char *path, struct arena *scratch)
{
    struct file_work *work = cleaner->work;
    const Pb__SnapshotDataManifest *manifest =
        snapshot_read_manifest(work->fs, path, scratch, work->error);
    if (manifest == NULL)
        return false;
    for (size_t i = 0; i < manifest->n_region_manifests; i++) {
        const Pb__SnapshotRegionManifest *region = manifest->region_manifests[i];
        for (size_t j = 0; j < region->n_family_files; j++)
            for (size_t k = 0; k < region->family_files[j]->n_store_files; k++)
                keep_for_snapshot(cleaner, region->family_files[j]->store_files[k]->name, scratch);
    }
    return true;
}

/*
 * A snapshot that cannot be read might need any file, so then nothing is deleted.
 * ExportSnapshot puts the manifest among the drafts before it copies the files.
 */
static bool read_snapshots(struct cleaner *cleaner, const char *path, bool are_drafts)
{
    struct file_work *work = cleaner->work;
    struct file_names snapshots;
    bool is_read = work_list_directories(work, path, &snapshots);
    for (size_t i = 0; is_read && i < snapshots.count; i++) {
        struct arena scratch = { 0 };
        const char *manifest =
            arena_format(&scratch, "%s/%s/" SNAPSHOT_MANIFEST, path, snapshots.names[i]);
        bool exists = true;
        is_read = (!are_drafts || work_exists(work, manifest, &exists)) &&
                  (!exists || read_manifest(cleaner, manifest, &scratch));
        arena_release(&scratch);
    }
    return is_read;
}

static bool link_exists(struct cleaner *cleaner, struct file_work *work, const char *hfile,
                        const char *back_reference, bool *exists)
{
    struct arena *arena = &work->arena;
    const char *dot = strchr(back_reference, '.');
    if (dot == NULL || dot == back_reference) {
        *exists = false;
        return true;
    }
    const char *const *place = cleaner->place;
    const char *target_table =
        strcmp(place[LEVEL_NAMESPACE], "default") == 0
            ? place[LEVEL_TABLE]
            : arena_format(arena, "%s:%s", place[LEVEL_NAMESPACE], place[LEVEL_TABLE]);
    const struct span table = table_name_unescape(span_of_text(dot + 1), arena);
    const char *path = arena_format(
        arena, "%s/%.*s/%s/%s", table_directory_path(work->root, table, arena),
        (int)(dot - back_reference), back_reference, place[LEVEL_FAMILY],
        file_name_of_link(span_of_text(target_table), span_of_text(place[LEVEL_REGION]),
                          span_of_text(hfile), arena));
    return work_exists(work, path, exists) &&
           (*exists || work_exists(work, work_mirror_path(work, DRAFTS_DIRECTORY, path), exists));
}

static bool remove_path(struct file_work *work, const char *path)
{
    return work->fs->remove(work->fs, path, work->error);
}

static bool remove_if_empty(struct file_work *work, const char *path)
{
    struct file_names names;
    return work_list(work, path, &names) && (names.count > 0 || remove_path(work, path));
}

static bool clean_back_references(struct cleaner *cleaner, struct file_work *work, const char *path,
                                  const char *hfile)
{
    struct file_names names;
    if (!work_list(work, path, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        bool is_needed;
        if (!link_exists(cleaner, work, hfile, names.names[i], &is_needed) ||
            (!is_needed && !remove_path(work, work_join(work, path, names.names[i]))))
            return false;
    }
    return remove_if_empty(work, path);
}

/* The folder's names are searched, since this one may be too long to look for with the prefix. */
static bool clean_file(struct cleaner *cleaner, struct file_work *work, const char *folder,
                       const char *name, const struct name_set *in_folder)
{
    const char *path = work_join(work, folder, name);
    const bool is_linked =
        name_set_has(in_folder, arena_format(&work->arena, BACK_REFERENCES_PREFIX "%s", name));
    struct file_status status;
    if (!work_stat(work, path, &status))
        return false;
    return status.kind != FILE_REGULAR || status.modified_ms > cleaner->archived_by_ms ||
           is_linked || is_in_snapshot(cleaner, name) || remove_path(work, path);
}

static bool clean_family(struct cleaner *cleaner, struct file_work *work, const char *path)
{
    const struct span prefix = SPAN_LITERAL(BACK_REFERENCES_PREFIX);
    struct file_names names;
    if (!work_list(work, path, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (span_starts_with(span_of_text(names.names[i]), prefix) &&
            !clean_back_references(cleaner, work, work_join(work, path, names.names[i]),
                                   names.names[i] + prefix.len))
            return false;
    if (!work_list(work, path, &names))
        return false;
    struct name_set remaining = { .names = names.names, .count = names.count };
    name_set_sort(&remaining);
    for (size_t i = 0; i < names.count; i++)
        if (!clean_file(cleaner, work, path, names.names[i], &remaining))
            return false;
    return true;
}

static bool clean_directory(struct cleaner *cleaner, const char *path, enum level level);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than LEVELS.
static bool clean_children(struct cleaner *cleaner, struct file_work *work, const char *path,
                           enum level level)
{
    struct file_names names;
    if (!work_list(work, path, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *child = work_join(work, path, names.names[i]);
        struct file_status status;
        cleaner->place[level] = names.names[i];
        if (!work_stat(work, child, &status) ||
            (status.kind == FILE_DIRECTORY && !clean_directory(cleaner, child, level)))
            return false;
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than LEVELS.
static bool clean_directory(struct cleaner *cleaner, const char *path, enum level level)
{
    struct file_work work = *cleaner->work;
    work.arena = (struct arena){ 0 };
    if (level != LEVEL_FAMILY && !clean_children(cleaner, &work, path, level + 1))
        return work_end(&work, false);
    pthread_mutex_lock(&archive_lock);
    const bool is_clean = (level != LEVEL_FAMILY || clean_family(cleaner, &work, path)) &&
                          remove_if_empty(&work, path);
    pthread_mutex_unlock(&archive_lock);
    return work_end(&work, is_clean);
}

void archive_pause_cleaning(void)
{
    pthread_mutex_lock(&cleaning_lock);
}

void archive_resume_cleaning(void)
{
    pthread_mutex_unlock(&cleaning_lock);
}

bool archive_clean(struct file_system *fs, const char *root, int64_t ttl_ms, int64_t now_ms,
                   struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    struct cleaner cleaner = { .work = &work, .archived_by_ms = now_ms - ttl_ms };
    const char *path = work_join(&work, root, ARCHIVE_DIRECTORY "/data");
    const char *snapshots = work_join(&work, root, SNAPSHOTS_DIRECTORY);
    pthread_mutex_lock(&cleaning_lock);
    const bool is_clean =
        read_snapshots(&cleaner, work_join(&work, snapshots, DRAFTS_DIRECTORY), true) &&
        read_snapshots(&cleaner, snapshots, false) &&
        clean_children(&cleaner, &work, path, LEVEL_NAMESPACE);
    pthread_mutex_unlock(&cleaning_lock);
    tdestroy(cleaner.in_snapshots, free);
    return work_end(&work, is_clean);
}
