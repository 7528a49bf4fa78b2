/* What this process may use of the machine. */
#ifndef DORSAL_MACHINE_H
#define DORSAL_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* The CPUs in the calling thread's affinity mask. */
unsigned machine_cpu_count(void);

/* The least of the physical memory, the process's own limits and those of its cgroups. */
uint64_t machine_memory_bytes(void);

/* UINT64_MAX if there is none. root is "", or a directory that has proc/ and sys/ in it. */
uint64_t machine_cgroup_memory_limit(const char *root);

/* In host byte order: that of the first interface that is running, or else loopback's. */
uint32_t machine_address(void);

/* True if some process is known to have the file open for writing. Only its owner can tell. */
bool machine_file_has_writer(const char *path);

/* A connection takes a descriptor, and the usual soft limit is 1,024. */
void machine_raise_descriptor_limit(void);

#endif
