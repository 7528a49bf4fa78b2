/*
 * Reads the files of the host under examination, and never writes. Paths are formats, and are
 * as that host sees them: its root is put before them here. Results live in the arena.
 */
#ifndef DORSAL_CTL_HOST_H
#define DORSAL_CTL_HOST_H

#include <sched.h>
#include <sys/stat.h>

#include "base/file_system.h"

struct host {
    const char *root; /* Empty for this machine. */
    struct arena *arena;
};

/* Where this process finds it. */
PRINTF_LIKE(2) const char *host_path(const struct host *host, const char *format, ...);

PRINTF_LIKE(2) bool host_has(const struct host *host, const char *format, ...);

/* Without its last line feed. Empty if it cannot be read. */
PRINTF_LIKE(2) char *host_text(const struct host *host, const char *format, ...);

/* Decimal, or hexadecimal after 0x. -1 if it cannot be read. */
PRINTF_LIKE(2) int64_t host_number(const struct host *host, const char *format, ...);

/* The last part of a symbolic link's target. Empty if there is no such link. */
PRINTF_LIKE(2) const char *host_link(const struct host *host, const char *format, ...);

/* Sorted. None if there is no such directory. */
PRINTF_LIKE(2) struct file_names host_list(const struct host *host, const char *format, ...);

/* Lists such as 0-3,8, as the kernel and the EAL's -l write them. */
bool cpu_list_parse(const char *text, cpu_set_t *cpus);
const char *cpu_list_text(const cpu_set_t *cpus, struct arena *arena);

#endif
