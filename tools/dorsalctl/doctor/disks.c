#include "tools/dorsalctl/doctor/disks.h"

#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NEW_DIRECTORY "dorsal-data"

static bool lies_in(const char *path, const char *directory)
{
    const size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static FILE *open_mounts(const struct examination *exam)
{
    return setmntent(host_path(&exam->host, "/proc/mounts"), "re");
}

struct mount mount_of(const struct examination *exam, const char *path)
{
    struct mount found = { .place = "", .type = "" };
    FILE *mounts = open_mounts(exam);
    if (mounts == NULL)
        return found;
    for (const struct mntent *each; (each = getmntent(mounts)) != NULL;)
        if (lies_in(path, each->mnt_dir) && strlen(each->mnt_dir) >= strlen(found.place))
            found =
                (struct mount){ TEXT(exam, "%s", each->mnt_dir), TEXT(exam, "%s", each->mnt_type),
                                hasmntopt(each, MNTOPT_RO) != NULL };
    endmntent(mounts);
    return found;
}

bool mount_is_in_memory(struct mount mount)
{
    return strcmp(mount.type, "tmpfs") == 0 || strcmp(mount.type, "ramfs") == 0;
}

int64_t free_mib_at(const struct examination *exam, const char *path)
{
    struct statvfs space;
    if (statvfs(host_path(&exam->host, "%s", path), &space) != 0)
        return -1;
    return (int64_t)((uint64_t)space.f_bavail * space.f_frsize / MIB);
}

const char *closed_directory_of(const char *path)
{
    static const char *const closed[] = { "/boot", "/etc", "/home",   "/root",
                                          "/tmp",  "/usr", "/var/tmp" };
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (lies_in(path, closed[i]))
            return closed[i];
    return NULL;
}

static bool is_local_disk(const char *type)
{
    static const char *const types[] = { "btrfs", "ext3", "ext4", "f2fs", "xfs", "zfs" };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return false;
}

static bool may_enter(const struct examination *exam, const char *path)
{
    for (size_t length = 0; length <= strlen(path); length++) {
        struct stat file;
        if ((path[length] == '/' || path[length] == '\0') &&
            (stat(host_path(&exam->host, "%.*s/", (int)length, path), &file) != 0 ||
             !account_may(&exam->account, &file, X_OK)))
            return false;
    }
    return true;
}

struct choice {
    const char *path;
    int64_t free_mib;
};

static void consider(const struct examination *exam, const char *directory, struct choice *best)
{
    const char *path = TEXT(exam, "%s/" NEW_DIRECTORY, directory);
    const struct mount mount = mount_of(exam, directory);
    struct stat file;
    if (mount.is_read_only || mount_is_in_memory(mount) || closed_directory_of(path) != NULL ||
        !may_enter(exam, directory) || lstat(host_path(&exam->host, "%s", path), &file) == 0 ||
        errno != ENOENT)
        return;
    const int64_t free_mib = free_mib_at(exam, directory);
    if (free_mib > best->free_mib)
        *best = (struct choice){ path, free_mib };
}

const char *find_place_on_disk(const struct examination *exam, int64_t needed_mib)
{
    struct choice best = { .free_mib = needed_mib - 1 };
    consider(exam, "/var/lib", &best); /* It stands for the root's file system. */
    FILE *mounts = open_mounts(exam);
    if (mounts == NULL)
        return best.path;
    for (const struct mntent *each; (each = getmntent(mounts)) != NULL;)
        if (is_local_disk(each->mnt_type) && strcmp(each->mnt_dir, "/") != 0)
            consider(exam, TEXT(exam, "%s", each->mnt_dir), &best);
    endmntent(mounts);
    return best.path;
}
