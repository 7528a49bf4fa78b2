/* Whether the server's user can keep data in the directory, and on what file system. */
#include <errno.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/dorsalctl/doctor/examination.h"

#define STATE_DIRECTORY "/var/lib/dorsal"
#define DEFAULT_RESERVE_MIB 256 /* dorsal.disk.reserve */
#define SCARCE_MIB 4096

static bool lies_in(const char *path, const char *directory)
{
    const size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static struct finding problem(const char *fix)
{
    return (struct finding){ "data", LEVEL_PROBLEM, .fix = fix };
}

static void check_sandbox(struct examination *exam)
{
    static const char *const closed[] = { "/boot", "/etc", "/home",   "/root",
                                          "/tmp",  "/usr", "/var/tmp" };
    for (size_t i = 0; exam->account.is_service && i < COUNT_OF(closed); i++)
        if (lies_in(exam->data_path, closed[i]))
            report(exam, (struct finding){ .check = "data", .level = LEVEL_PROBLEM },
                   "dorsal.service cannot keep data in %s; set hbase.rootdir to another place",
                   closed[i]);
}

static struct finding to_be_made(const struct examination *exam, const char *path)
{
    return problem(TEXT(exam, "install -d -m 750 -o %s %s", shell_word(exam, exam->account.name),
                        shell_word(exam, path)));
}

/* Only HBase's own data is ever given away whole. */
static void report_unwritable(struct examination *exam)
{
    const char *path = exam->data_path;
    const char *name = exam->account.name;
    if (host_has(&exam->host, "%s/hbase.version", path)) {
        const char *word = shell_word(exam, path);
        struct finding finding = problem(
            TEXT(exam, "chown -R -- %s %s && chmod u+rwx %s", shell_word(exam, name), word, word));
        finding.caution = "a server that runs there as another user will lose its access";
        report(exam, finding, "%s may not write to %s", name, path);
    } else {
        const char *inner = TEXT(exam, "%s/dorsal", strcmp(path, "/") == 0 ? "" : path);
        report(exam, to_be_made(exam, inner), "%s may not write to %s; keep the data in %s", name,
               path, inner);
    }
}

/* Walks down from the root. Returns the last directory that exists. */
static const char *check_access(struct examination *exam)
{
    const struct account *account = &exam->account;
    const char *path = exam->data_path;
    const char *reached = "/";
    struct stat directory = { 0 };
    stat(host_path(&exam->host, "/"), &directory);
    for (size_t length = 0; path[length] != '\0';) {
        if (!account_may(account, &directory, X_OK)) {
            struct finding finding = problem(TEXT(exam, "chmod a+x %s", shell_word(exam, reached)));
            finding.caution = "every user may then pass through it";
            report(exam, finding, "%s may not enter %s", account->name, reached);
            return reached;
        }
        length += 1 + strcspn(path + length + 1, "/");
        const char *next = TEXT(exam, "%.*s", (int)length, path);
        struct stat file;
        const int cause = stat(host_path(&exam->host, "%s", next), &file) != 0 ? errno
                          : S_ISDIR(file.st_mode)                              ? 0
                                                                               : ENOTDIR;
        if (cause == 0) {
            directory = file;
            reached = next;
            continue;
        }
        if (cause != ENOENT)
            report(exam, problem(NULL), "cannot examine %s: %s", next, strerror(cause));
        else if (account_may(account, &directory, W_OK) ||
                 (account->is_service && strcmp(next, STATE_DIRECTORY) == 0))
            report(exam, (struct finding){ .check = "data" }, "%s will be made at the first start",
                   path);
        else
            report(exam, to_be_made(exam, path), "%s is missing, and %s may not make it", path,
                   account->name);
        return reached;
    }
    if (account_may(account, &directory, R_OK | W_OK | X_OK))
        report(exam, (struct finding){ .check = "data" }, "%s may write to %s", account->name,
               path);
    else
        report_unwritable(exam);
    return reached;
}

static void check_mount(struct examination *exam, const char *path)
{
    FILE *mounts = setmntent(host_path(&exam->host, "/proc/mounts"), "re");
    if (mounts == NULL)
        return;
    const char *place = "";
    const char *type = "";
    bool is_read_only = false;
    for (const struct mntent *mount; (mount = getmntent(mounts)) != NULL;) {
        if (lies_in(path, mount->mnt_dir) && strlen(mount->mnt_dir) >= strlen(place)) {
            place = TEXT(exam, "%s", mount->mnt_dir);
            type = TEXT(exam, "%s", mount->mnt_type);
            is_read_only = hasmntopt(mount, MNTOPT_RO) != NULL;
        }
    }
    endmntent(mounts);
    if (is_read_only)
        report(exam, problem(TEXT(exam, "mount -o remount,rw %s", shell_word(exam, place))),
               "%s is mounted read-only", place);
    if (strcmp(type, "tmpfs") == 0 || strcmp(type, "ramfs") == 0)
        report(exam, (struct finding){ .check = "data", .level = LEVEL_WARNING },
               "%s is a %s, so the data goes when the host stops; choose a directory on a disk",
               place, type);
}

static void check_space(struct examination *exam, const char *path)
{
    struct statvfs space;
    if (statvfs(host_path(&exam->host, "%s", path), &space) != 0)
        return;
    const uint64_t free_mib = (uint64_t)space.f_bavail * space.f_frsize / MIB;
    const enum level level = free_mib < DEFAULT_RESERVE_MIB ? LEVEL_PROBLEM
                             : free_mib < SCARCE_MIB        ? LEVEL_WARNING
                                                            : LEVEL_OK;
    report(exam, (struct finding){ .check = "data", .level = level }, "%" PRIu64 " MiB are free%s",
           free_mib,
           level == LEVEL_OK ? ""
                             : "; make room, since writes are refused below dorsal.disk.reserve");
}

void check_data_directory(struct examination *exam)
{
    check_sandbox(exam);
    const char *existing = check_access(exam);
    check_mount(exam, existing);
    check_space(exam, existing);
}
