#include "control/member/root_match.h"

#include <sys/stat.h>

#include "base/settings.h"

bool root_match(const struct root_directory *root, const char *uri, struct error *error)
{
    const char *path;
    const char *fault = settings_root_fault(uri, &path);
    if (fault != NULL)
        return error_set(error, ERROR_IO, "cannot use the master's hbase.rootdir=%.200s: %s", uri,
                         fault);
    struct stat theirs, own;
    return (stat(path, &theirs) == 0 && stat(root->path, &own) == 0 &&
            theirs.st_dev == own.st_dev && theirs.st_ino == own.st_ino) ||
           error_set(error, ERROR_IO,
                     "--data is %s, but the master's hbase.rootdir is %.200s; on this machine too "
                     "that path must lead to the root directory",
                     root->path, uri);
}
