/*
 * HBase's root directory, but for WALs/, which regionstore/wal/ keeps.
 *
 *   hbase.version, hbase.id
 *   data/<namespace>/<table>/.tabledesc/.tableinfo.<sequence>.<length>
 *   data/<namespace>/<table>/<encoded region name>/.regioninfo
 *   .schema-change    Dorsal's own: the table whose directory is being made or removed
 *
 * Every call blocks, and what it writes is durable when it returns. One thread
 * uses a root directory at a time. Table names have been checked by the caller.
 */
#ifndef DORSAL_ROOT_DIRECTORY_H
#define DORSAL_ROOT_DIRECTORY_H

#include "base/file_system.h"
#include "base/proto/hbase.pb-c.h"
#include "regionstore/region_info.h"

#define DESCRIPTOR_BYTES_MAX MIB

struct root_directory {
    struct file_system *fs;
    char *path;
    char *cluster_id;
    struct file *lock;
};

struct table_names {
    struct span *names;
    size_t count;
};

/*
 * Locks the directory, and creates it and its two identifying files where they are
 * missing. One that holds what Dorsal cannot read is refused and left untouched.
 */
struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error);
void root_directory_close(struct root_directory *root);

/* The tables that have a directory. The names live in the arena. */
bool root_directory_list_tables(const struct root_directory *root, struct arena *arena,
                                struct table_names *tables, struct error *error);

/* Replaces whatever the table's directory held. The descriptor is written last. */
bool root_directory_write_table(const struct root_directory *root,
                                const Pb__TableSchema *descriptor,
                                const struct region_info *regions, size_t region_count,
                                struct error *error);
bool root_directory_delete_table(const struct root_directory *root, struct span table,
                                 struct error *error);

/* The newest descriptor that can be parsed, in the arena. */
Pb__TableSchema *root_directory_read_descriptor(const struct root_directory *root,
                                                struct span table, struct arena *arena,
                                                struct error *error);

/* The record of intent. If there is none, reading gives an empty name. */
bool root_directory_write_intent(const struct root_directory *root, struct span table,
                                 struct error *error);
bool root_directory_read_intent(const struct root_directory *root, struct arena *arena,
                                struct span *table, struct error *error);
bool root_directory_clear_intent(const struct root_directory *root, struct error *error);

#endif
