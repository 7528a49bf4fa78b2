/* The resource limits of a running server, or those that one started from here would inherit. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/dorsalctl/doctor/examination.h"

#define OPEN_FILES_LEAST 65536
#define OPEN_FILES_ADVISED "524288"

struct limit {
    uint64_t soft; /* UINT64_MAX for none. */
    uint64_t hard;
};

static uint64_t value_of(const char *text)
{
    return strcmp(text, "unlimited") == 0 ? UINT64_MAX : strtoull(text, NULL, 10);
}

static bool read_limit(const char *table, const char *title, struct limit *limit)
{
    const char *row = strstr(table, title);
    char soft[24];
    char hard[24];
    if (row == NULL || sscanf(row + strlen(title), "%23s %23s", soft, hard) != 2)
        return false;
    *limit = (struct limit){ value_of(soft), value_of(hard) };
    return true;
}

static const char *fix_by(const struct examination *exam, const char *option)
{
    return exam->pid != 0 ? TEXT(exam, "prlimit --pid %" PRId64 " %s", exam->pid, option)
                          : TEXT(exam, "prlimit --pid $$ %s", option);
}

void check_limits(struct examination *exam)
{
    if (exam->pid == 0 && exam->account.is_service) {
        report(exam, (struct finding){ .check = "limits", .level = LEVEL_NOTE },
               "dorsal.service sets its own; give --pid to check those of the running server");
        return;
    }
    const char *path =
        exam->pid != 0 ? TEXT(exam, "/proc/%" PRId64 "/limits", exam->pid) : "/proc/self/limits";
    const char *table = host_text(&exam->host, "%s", path);
    struct limit files;
    struct limit locked;
    if (!read_limit(table, "Max open files", &files) ||
        !read_limit(table, "Max locked memory", &locked)) {
        report(exam, (struct finding){ .check = "limits", .level = LEVEL_PROBLEM },
               "%s cannot be read", path);
        return;
    }

    /* dorsald raises its soft limit by itself. */
    struct finding finding = { .check = "limits" };
    if (files.hard < OPEN_FILES_LEAST)
        finding = (struct finding){ "limits", LEVEL_WARNING,
                                    .fix = fix_by(exam, "--nofile=" OPEN_FILES_ADVISED) };
    report(exam, finding, "%" PRIu64 " files may be open, for connections and store files together",
           files.hard);

    if (exam->device_count == 0)
        return;
    if (locked.soft == UINT64_MAX || exam->account.uid == 0)
        report(exam, (struct finding){ .check = "limits" },
               "the packet buffers may be locked in memory");
    else
        report(exam,
               (struct finding){ "limits", locked.soft < GIB ? LEVEL_PROBLEM : LEVEL_WARNING,
                                 .fix = fix_by(exam, "--memlock=unlimited") },
               "only %" PRIu64 " KiB may be locked in memory, and all the packet buffers will be",
               locked.soft / KIB);
}
