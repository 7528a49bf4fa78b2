/* The host's file systems: which one holds a path, and which could take the data instead. */
#ifndef DORSAL_CTL_DISKS_H
#define DORSAL_CTL_DISKS_H

#include "tools/dorsalctl/doctor/examination.h"

struct mount {
    const char *place;
    const char *type;
    bool is_read_only;
};

/* Its place and type are empty if the host's mounts cannot be read. */
struct mount mount_of(const struct examination *exam, const char *path);

bool mount_is_in_memory(struct mount mount);

/* For users other than root. -1 if it cannot be read. */
int64_t free_mib_at(const struct examination *exam, const char *path);

/* The directory that holds the path and that dorsal.service cannot use; NULL if there is none. */
const char *closed_directory_of(const char *path);

/*
 * A path that does not exist, in a directory that the account can reach, on the roomiest
 * disk. NULL if none has that much free.
 */
const char *find_place_on_disk(const struct examination *exam, int64_t needed_mib);

#endif
