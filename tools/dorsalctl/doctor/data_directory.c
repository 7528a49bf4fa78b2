/* Whether the server's user can keep data in the directory, and on what file system. */
#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <unistd.h>

#include "tools/dorsalctl/doctor/disks.h"

#define STATE_DIRECTORY "/var/lib/dorsal"
#define SERVICE_SETTINGS "/etc/dorsal/hbase-site.xml"
#define DEFAULT_RESERVE_MIB 256 /* dorsal.disk.reserve */
#define SCARCE_MIB 4096

static struct finding problem(const char *fix)
{
    return (struct finding){ "data", LEVEL_PROBLEM, .fix = fix };
}

static const char *command_to_make(const struct examination *exam, const char *path)
{
    return TEXT(exam, "install -d -m 750 -o %s %s", shell_word(exam, exam->account.name),
                shell_word(exam, path));
}

/* Moving the data. */

static int64_t mib_of_data(const struct examination *exam)
{
    char *roots[] = { (char *)host_path(&exam->host, "%s", exam->data_path), NULL };
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (walk == NULL)
        return 0;
    int64_t bytes = 0;
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if (entry->fts_info == FTS_F)
            bytes += entry->fts_statp->st_size;
    fts_close(walk);
    return bytes / (int64_t)MIB;
}

/*
 * It takes the lock that a running server holds, and overwrites nothing. The original may have
 * been private only by its parent's mode, so the copy is closed by its own.
 */
static const char *command_to_copy_to(const struct examination *exam, const char *place)
{
    const char *from = shell_word(exam, TEXT(exam, "%s/.", exam->data_path));
    const char *to = shell_word(exam, place);
    return TEXT(exam,
                "test ! -e %s && flock -n --verbose %s cp -a -T %s %s && chmod o= %s && "
                "chown -R -- %s %s",
                to, from, from, to, to, shell_word(exam, exam->account.name), to);
}

/* It changes the setting only if that names the directory that was examined. */
static const char *and_tell_the_service(const struct examination *exam, const char *place)
{
    if (!exam->account.is_service || !is_plain_word(exam->data_path) || !is_plain_word(place))
        return "";
    return TEXT(exam, " && sed -i 's|<value>%s</value>|<value>%s</value>|' " SERVICE_SETTINGS,
                exam->data_path, place);
}

static const char *command_to_examine_again(const struct examination *exam)
{
    const char *root = exam->host.root;
    return TEXT(exam, "%s doctor --user %s --data %s%s", program_word(exam, "dorsalctl"),
                shell_word(exam, exam->account.name), shell_word(exam, exam->data_path),
                root[0] == '\0' ? "" : TEXT(exam, " --root %s", shell_word(exam, root)));
}

/*
 * Reports a fault whose remedy is another directory, with spare_mib free beyond the data. The
 * data is copied, and never removed. False, with nothing reported, if there is no such place.
 */
static bool offer_move(struct examination *exam, enum level level, const char *fault,
                       int64_t spare_mib)
{
    struct finding finding = { .check = "data", .level = level };
    const bool has_data =
        access(host_path(&exam->host, "%s/hbase.version", exam->data_path), F_OK) == 0;
    if (!has_data && errno == EACCES) {
        finding.fix = command_to_examine_again(exam);
        report(exam, finding, "%s; run doctor as root, so that it can see what is there", fault);
        return true;
    }
    const char *place = find_place_on_disk(exam, spare_mib + (has_data ? mib_of_data(exam) : 0));
    if (place == NULL)
        return false;
    finding.fix = TEXT(exam, "%s%s",
                       has_data ? command_to_copy_to(exam, place) : command_to_make(exam, place),
                       and_tell_the_service(exam, place));
    finding.caution = has_data ? "stop the server first; if a cluster shares the directory, do not "
                                 "move it for one member"
                               : "the new directory has no tables; if they are on a disk that is "
                                 "not mounted, mount that instead";
    report(exam, finding, "%s; keep the data in %s, and name that in %s", fault, place,
           exam->account.is_service ? "hbase.rootdir" : "--data");
    return true;
}

static void report_unfit_place(struct examination *exam, enum level level, const char *fault)
{
    if (!offer_move(exam, level, fault, DEFAULT_RESERVE_MIB))
        report(exam, (struct finding){ .check = "data", .level = level },
               "%s; choose another directory, on a disk that has room", fault);
}

/* The checks. */

static void check_sandbox(struct examination *exam)
{
    const char *closed = closed_directory_of(exam->data_path);
    if (exam->account.is_service && closed != NULL)
        report_unfit_place(exam, LEVEL_PROBLEM,
                           TEXT(exam, "dorsal.service cannot keep data in %s", closed));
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
        report(exam, problem(command_to_make(exam, inner)),
               "%s may not write to %s; keep the data in %s", name, path, inner);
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
            report_unfit_place(exam, LEVEL_PROBLEM,
                               TEXT(exam, "cannot examine %s: %s", next, strerror(cause)));
        else if (host_link(&exam->host, "%s", next)[0] != '\0')
            report_unfit_place(
                exam, LEVEL_PROBLEM,
                TEXT(exam, "%s is a link to nothing, as if its disk were not mounted", next));
        else if (account_may(account, &directory, W_OK) ||
                 (account->is_service && strcmp(next, STATE_DIRECTORY) == 0))
            report(exam, (struct finding){ .check = "data" }, "%s will be made at the first start",
                   path);
        else
            report(exam, problem(command_to_make(exam, path)),
                   "%s is missing, and %s may not make it", path, account->name);
        return reached;
    }
    if (account_may(account, &directory, R_OK | W_OK | X_OK))
        report(exam, (struct finding){ .check = "data" }, "%s may write to %s", account->name,
               path);
    else
        report_unwritable(exam);
    return reached;
}

static void check_mount(struct examination *exam, struct mount mount)
{
    if (mount.is_read_only)
        report(exam, problem(TEXT(exam, "mount -o remount,rw %s", shell_word(exam, mount.place))),
               "%s is mounted read-only", mount.place);
    if (mount_is_in_memory(mount))
        report_unfit_place(exam, LEVEL_WARNING,
                           TEXT(exam, "%s is a %s, so the data goes when the host stops",
                                mount.place, mount.type));
}

static void check_space(struct examination *exam, const char *path, struct mount mount)
{
    const int64_t free_mib = free_mib_at(exam, path);
    if (free_mib < 0)
        return;
    const char *amount = TEXT(exam, "%" PRId64 " MiB are free", free_mib);
    if (free_mib >= SCARCE_MIB) {
        report(exam, (struct finding){ .check = "data" }, "%s", amount);
        return;
    }
    const enum level level = free_mib < DEFAULT_RESERVE_MIB ? LEVEL_PROBLEM : LEVEL_WARNING;
    const char *fault = TEXT(exam, "%s, and writes are refused below dorsal.disk.reserve", amount);
    if (offer_move(exam, level, fault, SCARCE_MIB))
        return;
    /* Only its owner knows what may be deleted. */
    const char *top = shell_word(exam, mount.place[0] != '\0' ? mount.place : path);
    report(exam,
           (struct finding){ "data", level,
                             .fix = TEXT(exam, "du -x -h -d 3 %s | sort -h | tail -n 20", top) },
           "%s; make room: the command only lists what takes the most", fault);
}

void check_data_directory(struct examination *exam)
{
    check_sandbox(exam);
    const char *existing = check_access(exam);
    const struct mount mount = mount_of(exam, existing);
    check_mount(exam, mount);
    check_space(exam, existing, mount);
}
