/*
 * Namespaces. As in HBase, each has a directory in data/, and a row of hbase:namespace
 * whose info:d is its NamespaceDescriptor. The master reads the table once, at its start.
 *
 * A change commits by one synced edit of that table. The directory is made before and
 * removed after, so a crash leaves at most an empty one, which means nothing.
 */
#ifndef DORSAL_NAMESPACES_H
#define DORSAL_NAMESPACES_H

#include "base/proto/master.pb-c.h"
#include "control/master/master.h"

#define NAMESPACES_MAX 4096
#define NAMESPACE_DESCRIPTOR_BYTES_MAX (16 * KIB)

struct namespace_entry {
    struct span name;       /* With a NUL after it. */
    struct span descriptor; /* Packed. */
    int64_t tables_max;
    int64_t regions_max;
    bool has_row;
    struct arena arena;
};

/* At the start, once the logs have been replayed. Changes nothing on disk. */
bool namespaces_load(struct master *master, struct error *error);

/* Under the change lock. Creates the table, and the rows that it lacks. */
bool namespaces_establish(struct master *master, struct error *error);

void namespaces_release(struct master *master);

/* Under either lock. NULL, with a NamespaceNotFoundException, if there is none. */
const struct namespace_entry *namespaces_find(const struct master *master, struct span name,
                                              struct error *error);

/* These take the change lock, and are complete when they return. */
bool namespace_create(struct master *master, const Pb__NamespaceDescriptor *descriptor,
                      struct error *error);
bool namespace_modify(struct master *master, const Pb__NamespaceDescriptor *descriptor,
                      struct error *error);
bool namespace_delete(struct master *master, struct span name, struct error *error);

#endif
