#include "tools/dorsalctl/transfer/replacement.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define NEW_FILE_MODE 0666

static char draft_path[PATH_MAX];

static void remove_draft_and_die(int signal_number)
{
    unlink(draft_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static FILE *create_beside(const char *target, char path[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    snprintf(path, PATH_MAX, "%.*s.dorsalctl-XXXXXX", slash != NULL ? (int)(slash + 1 - target) : 0,
             target);
    const int descriptor = mkstemp(path);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w+");
}

bool replacement_open(struct replacement *replacement, const char *path)
{
    *replacement = (struct replacement){ 0 };
    struct stat old;
    const bool is_piped = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    const bool exists = stat(path, &old) == 0;
    if (is_piped || (exists && !S_ISREG(old.st_mode))) {
        replacement->stream = is_piped ? stdout : fopen(path, "w");
        return replacement->stream != NULL;
    }
    if (exists && access(path, W_OK) != 0)
        return false;
    char *target = exists ? realpath(path, NULL) : memory_format("%s", path);
    if (target == NULL || (replacement->stream = create_beside(target, draft_path)) == NULL) {
        free(target);
        return false;
    }
    replacement->target = target;
    const int endings[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], remove_draft_and_die) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(fileno(replacement->stream), exists ? old.st_mode & ACCESSPERMS : NEW_FILE_MODE & ~mask);
    return true;
}

FILE *replacement_open_scratch(const struct replacement *replacement)
{
    /* Not tmpfile, which ignores TMPDIR. */
    const char *directory = getenv("TMPDIR");
    char path[PATH_MAX];
    char neighbor[PATH_MAX];
    snprintf(neighbor, sizeof neighbor, "%s/",
             directory != NULL && *directory != '\0' ? directory : P_tmpdir);
    FILE *scratch =
        create_beside(replacement->target != NULL ? replacement->target : neighbor, path);
    if (scratch != NULL)
        unlink(path);
    return scratch;
}

bool replacement_close(struct replacement *replacement, bool is_whole)
{
    FILE *stream = replacement->stream;
    is_whole = is_whole && fflush(stream) == 0 && !ferror(stream);
    if (replacement->target != NULL)
        is_whole =
            is_whole && fsync(fileno(stream)) == 0 && rename(draft_path, replacement->target) == 0;
    const int cause = errno;
    if (replacement->target != NULL && !is_whole)
        unlink(draft_path);
    if (stream != stdout)
        fclose(stream);
    free(replacement->target);
    errno = cause;
    return is_whole;
}
