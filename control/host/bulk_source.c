#include "control/host/bulk_source.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/printable.h"

#define SCHEME "file:"

/* NULL unless it is file:/PATH or file:///PATH. */
static const char *path_of(const char *uri)
{
    if (strncasecmp(uri, SCHEME "/", strlen(SCHEME "/")) != 0 || strlen(uri) > 3 * PATH_MAX)
        return NULL;
    const char *path = uri + strlen(SCHEME);
    if (path[1] == '/')
        path += strlen("//");
    return path[0] == '/' ? path : NULL;
}

/* %00 stays as it is, since it would cut the path short. */
static const char *url_decode(const char *text, struct arena *arena)
{
    char *decoded = ARENA_NEW(arena, char, strlen(text) + 1);
    for (char *out = decoded; *text != '\0'; out++) {
        if (text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]))
            *out = (char)strtoul((char[]){ text[1], text[2], '\0' }, NULL, 16);
        if (*out != '\0')
            text += strlen("%XX");
        else
            *out = *text++;
    }
    return decoded;
}

static bool lies_within(const char *real_path, const char *directory)
{
    char real[PATH_MAX];
    if (realpath(directory, real) == NULL)
        return false;
    const size_t length = strcmp(real, "/") == 0 ? 0 : strlen(real);
    return strncmp(real_path, real, length) == 0 &&
           (real_path[length] == '/' || real_path[length] == '\0');
}

static const char *descriptor_path(int descriptor, struct arena *arena)
{
    return arena_format(arena, "/proc/self/fd/%d", descriptor);
}

static bool is_allowed(int directory, const struct bulk_confinement *confinement,
                       struct arena *arena)
{
    char real[PATH_MAX];
    if (confinement->directories == NULL ||
        realpath(descriptor_path(directory, arena), real) == NULL ||
        lies_within(real, confinement->root))
        return false;
    for (char *rest = arena_format(arena, "%s", confinement->directories); rest != NULL;)
        if (lies_within(real, strsep(&rest, ",")))
            return true;
    return false;
}

/* O_PATH, since merely opening a device or a pipe can have an effect. */
static bool open_confined(struct bulk_source *source, const char *path,
                          const struct bulk_confinement *confinement, struct arena *arena)
{
    char real[PATH_MAX];
    if (realpath(path, real) == NULL)
        return false;
    char *name = strrchr(real, '/') + 1;
    source->name = arena_format(arena, "%s", name);
    *name = '\0';
    source->directory = open(real, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (source->directory < 0)
        return false;
    if (is_allowed(source->directory, confinement, arena)) {
        struct stat status;
        source->file = openat(source->directory, source->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        source->read_path = descriptor_path(source->file, arena);
        if (source->file >= 0 && fstat(source->file, &status) == 0 && S_ISREG(status.st_mode))
            return true;
        if (source->file >= 0)
            close(source->file);
    }
    close(source->directory);
    return false;
}

bool bulk_source_open(struct bulk_source *source, const char *uri,
                      const struct bulk_confinement *confinement, struct arena *arena,
                      struct error *error)
{
    const char *path = path_of(uri);
    if (path == NULL)
        return error_set(
            error, ERROR_DO_NOT_RETRY,
            "Cannot bulk load %s: anything but file:/PATH is not implemented in Dorsal",
            printable(span_of_text(uri)).text);
    /* Hadoop's clients do not encode their paths, so one is first taken as it stands. */
    return open_confined(source, path, confinement, arena) ||
           open_confined(source, url_decode(path, arena), confinement, arena) ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Cannot bulk load %s: it is not a regular file that lies within "
                     "dorsal.bulkload.directories%s and outside the root directory",
                     printable(span_of_text(uri)).text,
                     confinement->directories == NULL ? " (which is not set)" : "");
}

bool bulk_source_delete(const struct bulk_source *source)
{
    return unlinkat(source->directory, source->name, 0) == 0;
}

void bulk_source_close(const struct bulk_source *source)
{
    close(source->file);
    close(source->directory);
}
