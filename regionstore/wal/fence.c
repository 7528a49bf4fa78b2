#include "regionstore/wal/fence.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "regionstore/wal/wal_names.h"

#define WATCH_PERIOD_MS 100
/* Well below any ZooKeeper session, which a pause must outlast for regions to move. */
#define OVERDUE_NS (500 * NS_PER_MS)

struct fence {
    struct file_system fenced;
    struct file_system *fs;
    struct arena names;
    const char *root;
    const char *directory;
    const char *detour; /* The root, by way of the directory. */
    struct worker *watcher;
    atomic_bool is_raised;
    _Atomic uint64_t watched_ns;
};

void fence_check(struct fence *fence)
{
    struct file_status status;
    struct error error;
    if (!fence->fs->stat(fence->fs, fence->directory, &status, &error))
        log_fatal("stopping because this server cannot tell whether it is fenced: %s",
                  error.message);
    if (status.kind != FILE_DIRECTORY)
        log_fatal("stopping because this server is fenced: the master has declared it dead, and "
                  "has taken %s away",
                  fence->directory);
}

static void watch(void *context)
{
    struct fence *fence = context;
    const uint64_t start_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    fence_check(fence);
    atomic_store_explicit(&fence->watched_ns, start_ns, memory_order_relaxed);
}

void fence_check_if_overdue(struct fence *fence)
{
    const uint64_t watched_ns = atomic_load_explicit(&fence->watched_ns, memory_order_relaxed);
    if (clock_read_ns(CLOCK_MONOTONIC_COARSE) > watched_ns + OVERDUE_NS)
        watch(fence);
}

/* One change of the file system. */
struct change {
    struct fence *fence;
    struct file_system *fs;
    const char *path;
    struct arena arena;
};

static struct fence *fence_of(struct file_system *fenced)
{
    return CONTAINER_OF(fenced, struct fence, fenced);
}

static void check_if_raised(struct fence *fence)
{
    if (atomic_load(&fence->is_raised))
        fence_check(fence);
}

static struct change begin(struct file_system *fenced, const char *path)
{
    struct fence *fence = fence_of(fenced);
    struct change change = { .fence = fence, .fs = fence->fs, .path = path };
    const size_t root_length = strlen(fence->root);
    if (strncmp(path, fence->root, root_length) == 0 && path[root_length] == '/')
        change.path = arena_format(&change.arena, "%s%s", fence->detour, path + root_length);
    else
        check_if_raised(fence);
    return change;
}

/* Passes the result on. An error names the plain path. */
static bool end(struct change *change, bool is_made, struct error *error)
{
    const struct fence *fence = change->fence;
    arena_release(&change->arena);
    if (is_made)
        return true;
    check_if_raised(change->fence);
    char *found = strstr(error->message, fence->detour);
    if (found != NULL) {
        const char *rest = found + strlen(fence->detour);
        memmove(found + strlen(fence->root), rest, strlen(rest) + 1);
    }
    return false;
}

static struct file *create(struct file_system *fenced, const char *path, struct error *error)
{
    struct change change = begin(fenced, path);
    struct file *file = change.fs->create(change.fs, change.path, error);
    end(&change, file != NULL, error);
    return file;
}

static bool make_directory(struct file_system *fenced, const char *path, struct error *error)
{
    struct change change = begin(fenced, path);
    return end(&change, change.fs->make_directory(change.fs, change.path, error), error);
}

static bool rename_path(struct file_system *fenced, const char *from, const char *to,
                        struct error *error)
{
    struct change change = begin(fenced, from);
    return end(&change, change.fs->rename(change.fs, change.path, to, error), error);
}

static bool remove_path(struct file_system *fenced, const char *path, struct error *error)
{
    struct change change = begin(fenced, path);
    return end(&change, change.fs->remove(change.fs, change.path, error), error);
}

static bool set_modified_time(struct file_system *fenced, const char *path, int64_t time_ms,
                              struct error *error)
{
    struct change change = begin(fenced, path);
    return end(&change, change.fs->set_modified_time(change.fs, change.path, time_ms, error),
               error);
}

/* A sync changes nothing, but if it fails, the fence is the cause to report. */
static bool sync_directory(struct file_system *fenced, const char *path, struct error *error)
{
    struct fence *fence = fence_of(fenced);
    if (fence->fs->sync_directory(fence->fs, path, error))
        return true;
    check_if_raised(fence);
    return false;
}

static struct file *open_to_read(struct file_system *fenced, const char *path, struct error *error)
{
    struct file_system *fs = fence_of(fenced)->fs;
    return fs->open(fs, path, error);
}

static bool stat_path(struct file_system *fenced, const char *path, struct file_status *status,
                      struct error *error)
{
    struct file_system *fs = fence_of(fenced)->fs;
    return fs->stat(fs, path, status, error);
}

static bool list(struct file_system *fenced, const char *path, struct arena *arena,
                 struct file_names *names, struct error *error)
{
    struct file_system *fs = fence_of(fenced)->fs;
    return fs->list(fs, path, arena, names, error);
}

static bool free_space(struct file_system *fenced, const char *path, uint64_t *bytes,
                       struct error *error)
{
    struct file_system *fs = fence_of(fenced)->fs;
    return fs->free_space(fs, path, bytes, error);
}

static struct file *lock_directory(struct file_system *fenced, const char *path,
                                   enum lock_kind kind, struct error *error)
{
    struct file_system *fs = fence_of(fenced)->fs;
    return fs->lock_directory(fs, path, kind, error);
}

struct fence *fence_create(struct file_system *fs, const char *root, const char *server_name)
{
    struct fence *fence = memory_alloc(1, sizeof *fence);
    fence->fenced = (struct file_system){
        .create = create,
        .open = open_to_read,
        .stat = stat_path,
        .make_directory = make_directory,
        .sync_directory = sync_directory,
        .list = list,
        .rename = rename_path,
        .remove = remove_path,
        .set_modified_time = set_modified_time,
        .free_space = free_space,
        .lock_directory = lock_directory,
    };
    fence->fs = fs;
    fence->root = arena_format(&fence->names, "%s", root);
    fence->directory = arena_format(&fence->names, "%s/" WAL_DIRECTORY "/%s", root, server_name);
    fence->detour = arena_format(&fence->names, "%s/../..", fence->directory);
    return fence;
}

struct file_system *fence_file_system(struct fence *fence)
{
    return &fence->fenced;
}

/* If WALs/ were a symbolic link, the detour would end beside its target. */
static bool check_detour(struct fence *fence, struct error *error)
{
    struct file_status version;
    const char *path = arena_format(&fence->names, "%s/hbase.version", fence->detour);
    return fence->fs->stat(fence->fs, path, &version, error) &&
           (version.kind == FILE_REGULAR ||
            error_set(error, ERROR_IO,
                      "cannot fence this server: %s/" WAL_DIRECTORY " must lie beside "
                      "hbase.version, and must not be a symbolic link",
                      fence->root));
}

bool fence_raise(struct fence *fence, struct error *error)
{
    assert(!fence->is_raised);
    if (!file_system_make_path(fence->fs, fence->directory, error) || !check_detour(fence, error))
        return false;
    atomic_store(&fence->is_raised, true);
    watch(fence);
    fence->watcher = worker_start(&(struct worker_options){
        .name = "fence", .tick = watch, .context = fence, .period_ms = WATCH_PERIOD_MS });
    return true;
}

void fence_stop_watching(struct fence *fence)
{
    if (fence->watcher != NULL)
        worker_stop(fence->watcher);
    fence->watcher = NULL;
}

void fence_destroy(struct fence *fence)
{
    fence_stop_watching(fence);
    arena_release(&fence->names);
    free(fence);
}
