#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file_system.h"

#define UNUSED __attribute__((unused))
#define MS_PER_SECOND ((int64_t)(NS_PER_SECOND / NS_PER_MS))
#define PIECE_BYTES ((off_t)(MIB))

struct posix_file {
    struct file file;
    int fd;
    char *path;
    _Atomic off_t appended_bytes;
    _Atomic off_t synced_bytes;
    off_t uncached_bytes;
};

static enum error_kind kind_of_errno(void)
{
    return errno == ENOSPC || errno == EDQUOT ? ERROR_DISK_FULL : ERROR_IO;
}

static bool fail_with_errno(struct error *error, const char *action, const char *path)
{
    return error_set(error, kind_of_errno(), "cannot %s %s: %s", action, path, strerror(errno));
}

static struct posix_file *posix_file_of(struct file *file)
{
    return CONTAINER_OF(file, struct posix_file, file);
}

static bool append(struct file *file, struct span bytes, struct error *error)
{
    struct posix_file *posix = posix_file_of(file);
    while (bytes.len > 0) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(posix->fd, bytes.ptr, bytes.len));
        if (written < 0)
            return fail_with_errno(error, "write", posix->path);
        bytes = span_after(bytes, (size_t)written);
        posix->appended_bytes += written;
    }
    return true;
}

/*
 * Handing many pages to the disk takes milliseconds of CPU, perhaps an lcore's. So a large
 * sync starts their write-back in pieces, and gives way after each.
 */
static bool sync_data(struct file *file, struct error *error)
{
    struct posix_file *posix = posix_file_of(file);
    const off_t end = posix->appended_bytes;
    for (off_t offset = atomic_exchange(&posix->synced_bytes, end); offset + PIECE_BYTES < end;
         offset += PIECE_BYTES) {
        if (sync_file_range(posix->fd, offset, PIECE_BYTES, SYNC_FILE_RANGE_WRITE) != 0)
            return fail_with_errno(error, "sync", posix->path);
        sched_yield();
    }
    return fdatasync(posix->fd) == 0 || fail_with_errno(error, "sync", posix->path);
}

/*
 * In pieces too. The last, partial one stays, since appending to it would read it back. Each
 * range starts at 0, because the kernel keeps a huge page that lies only partly within it.
 */
static void uncache(struct file *file)
{
    struct posix_file *posix = posix_file_of(file);
    while (posix->uncached_bytes + PIECE_BYTES <= posix->synced_bytes) {
        posix->uncached_bytes += PIECE_BYTES;
        posix_fadvise(posix->fd, 0, posix->uncached_bytes, POSIX_FADV_DONTNEED);
        sched_yield();
    }
}

static bool read_at(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                    struct error *error)
{
    const struct posix_file *posix = posix_file_of(file);
    for (size_t done = 0; done < bytes;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(pread(posix->fd, out + done, bytes - done, (off_t)(offset + done)));
        if (count < 0)
            return fail_with_errno(error, "read", posix->path);
        if (count == 0)
            return error_set(error, ERROR_IO, "cannot read %s: it ends too soon", posix->path);
        done += (size_t)count;
    }
    return true;
}

static void close_file(struct file *file)
{
    struct posix_file *posix = posix_file_of(file);
    close(posix->fd);
    free(posix->path);
    free(posix);
}

static struct file *open_with(const char *path, int flags, const char *action, struct error *error)
{
    static const struct file_operations operations = {
        .append = append,
        .sync = sync_data,
        .read = read_at,
        .close = close_file,
        .uncache = uncache,
    };
    const int fd = open(path, flags | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0) {
        fail_with_errno(error, action, path);
        return NULL;
    }
    struct posix_file *posix = memory_alloc(1, sizeof *posix);
    *posix = (struct posix_file){ .file = { &operations },
                                  .fd = fd,
                                  .path = memory_copy(span_of_text(path)) };
    return &posix->file;
}

static struct file *create(struct file_system *fs UNUSED, const char *path, struct error *error)
{
    return open_with(path, O_WRONLY | O_CREAT | O_EXCL, "create", error);
}

static struct file *open_to_read(struct file_system *fs UNUSED, const char *path,
                                 struct error *error)
{
    return open_with(path, O_RDONLY, "open", error);
}

static bool stat_path(struct file_system *fs UNUSED, const char *path, struct file_status *status,
                      struct error *error)
{
    struct stat found;
    if (stat(path, &found) != 0) {
        *status = (struct file_status){ .kind = FILE_ABSENT };
        return errno == ENOENT || fail_with_errno(error, "examine", path);
    }
    if (S_ISDIR(found.st_mode))
        *status = (struct file_status){ .kind = FILE_DIRECTORY };
    else
        *status = (struct file_status){ .kind = FILE_REGULAR, .bytes = (uint64_t)found.st_size };
    status->modified_ms =
        found.st_mtim.tv_sec * MS_PER_SECOND + found.st_mtim.tv_nsec / (int64_t)NS_PER_MS;
    return true;
}

static bool make_directory(struct file_system *fs UNUSED, const char *path, struct error *error)
{
    struct stat found;
    if (mkdir(path, ACCESSPERMS) == 0)
        return true;
    if (errno == EEXIST && stat(path, &found) == 0) {
        if (S_ISDIR(found.st_mode))
            return true;
        errno = ENOTDIR;
    }
    return fail_with_errno(error, "make the directory", path);
}

static bool sync_directory(struct file_system *fs UNUSED, const char *path, struct error *error)
{
    struct file *directory = open_with(path, O_RDONLY | O_DIRECTORY, "sync", error);
    if (directory == NULL)
        return false;
    const bool is_synced =
        fsync(posix_file_of(directory)->fd) == 0 || fail_with_errno(error, "sync", path);
    close_file(directory);
    return is_synced;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool list(struct file_system *fs UNUSED, const char *path, struct arena *arena,
                 struct file_names *names, struct error *error)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_child, NULL);
    if (count < 0)
        return fail_with_errno(error, "list", path);
    *names = (struct file_names){ ARENA_NEW(arena, const char *, (size_t)count), (size_t)count };
    for (int i = 0; i < count; i++) {
        names->names[i] = arena_format(arena, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static bool rename_path(struct file_system *fs UNUSED, const char *from, const char *to,
                        struct error *error)
{
    return rename(from, to) == 0 || error_set(error, kind_of_errno(), "cannot rename %s to %s: %s",
                                              from, to, strerror(errno));
}

static bool delete_path(struct file_system *fs UNUSED, const char *path, struct error *error)
{
    return remove(path) == 0 || fail_with_errno(error, "delete", path);
}

static bool set_modified_time(struct file_system *fs UNUSED, const char *path, int64_t time_ms,
                              struct error *error)
{
    const struct timespec accessed_and_modified[] = {
        { .tv_nsec = UTIME_OMIT },
        { time_ms / MS_PER_SECOND, time_ms % MS_PER_SECOND * (int64_t)NS_PER_MS },
    };
    return utimensat(AT_FDCWD, path, accessed_and_modified, 0) == 0 ||
           fail_with_errno(error, "set the time of", path);
}

static bool free_space(struct file_system *fs UNUSED, const char *path, uint64_t *bytes,
                       struct error *error)
{
    struct statvfs found;
    if (statvfs(path, &found) != 0)
        return fail_with_errno(error, "find the free space of", path);
    *bytes = (uint64_t)found.f_bavail * found.f_frsize;
    return true;
}

static bool claim(int fd, const char *path, enum lock_kind kind, struct error *error)
{
    if (faccessat(fd, ".", W_OK | X_OK, AT_EACCESS) != 0)
        return fail_with_errno(error, "write to", path);
    if (flock(fd, (kind == LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(error, ERROR_IO, "%s is locked by another process", path);
    return fail_with_errno(error, "lock", path);
}

/* The lock is on the directory itself, so there is no lock file to go stale or be deleted. */
static struct file *lock_directory(struct file_system *fs UNUSED, const char *path,
                                   enum lock_kind kind, struct error *error)
{
    struct file *directory = open_with(path, O_RDONLY | O_DIRECTORY, "lock", error);
    if (directory != NULL && !claim(posix_file_of(directory)->fd, path, kind, error)) {
        close_file(directory);
        return NULL;
    }
    return directory;
}

struct file_system *posix_file_system(void)
{
    static struct file_system posix = {
        .create = create,
        .open = open_to_read,
        .stat = stat_path,
        .make_directory = make_directory,
        .sync_directory = sync_directory,
        .list = list,
        .rename = rename_path,
        .remove = delete_path,
        .set_modified_time = set_modified_time,
        .free_space = free_space,
        .lock_directory = lock_directory,
    };
    return &posix;
}
