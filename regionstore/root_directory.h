/*
 * HBase's root directory, but for the logs (wal/) and the store files (files/).
 *
 *   hbase.version, hbase.id
 *   data/<namespace>/<table>/.tabledesc/.tableinfo.<sequence>.<length>
 *   data/<namespace>/<table>/<encoded region name>/.regioninfo
 *   .schema-change    Dorsal's own: the record of intent
 *
 * Every call blocks, and what it writes is durable when it returns. One thread
 * writes at a time, and any number may read. Table names have been checked by the caller.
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

/* What a change that has not been settled may have left on disk. */
struct intent {
    struct span table;          /* Empty if there is no record. */
    const struct span *regions; /* The encoded names of those that the change makes or drops. */
    size_t region_count;
    /*
     * The packed TableSchema that the change gives an existing table, if any. Where there
     * are regions too, it takes effect when the first of them becomes the table's first.
     */
    struct span descriptor;
    uint64_t former_sequence; /* Of the descriptor that it replaces. */
};

/*
 * Creates the directory if it is missing, locks it, and writes nothing in it. One
 * of another layout is refused.
 */
struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error);

/*
 * For a cluster member, which only reads here. The master has established the directory.
 * Members share their claim on it, which a single node's lock excludes.
 */
struct root_directory *root_directory_open_shared(struct file_system *fs, const char *path,
                                                  struct error *error);
void root_directory_close(struct root_directory *root);

/* The tables that have a directory. The names live in the arena. */
bool root_directory_list_tables(const struct root_directory *root, struct arena *arena,
                                struct table_names *tables, struct error *error);

bool root_directory_add_namespace(const struct root_directory *root, struct span namespace,
                                  struct error *error);

/* Fails unless its directory is empty or missing. */
bool root_directory_remove_namespace(const struct root_directory *root, struct span namespace,
                                     struct error *error);

/* Writes hbase.version and hbase.id where they are missing. */
bool root_directory_establish(const struct root_directory *root, struct error *error);

/* The descriptor is written last. */
bool root_directory_write_table(const struct root_directory *root,
                                const Pb__TableSchema *descriptor,
                                const struct region_info *regions, size_t region_count,
                                struct error *error);

/* Makes the region's directory, if need be, and its .regioninfo, in any table's directory. */
bool root_directory_write_region(const struct root_directory *root, const char *table_directory,
                                 const struct region_info *region, struct error *error);

/* Makes it the table's newest descriptor, and deletes the others. */
bool root_directory_write_descriptor(const struct root_directory *root,
                                     const Pb__TableSchema *descriptor, struct error *error);

/* The highest sequence number among the table's descriptors, or 0. */
bool root_directory_descriptor_sequence(const struct root_directory *root, struct span table,
                                        uint64_t *sequence, struct error *error);

/* Whether the table has a descriptor's file, intact or not. */
bool root_directory_has_descriptor(const struct root_directory *root, struct span table,
                                   bool *exists, struct error *error);

/* The newest descriptor that can be parsed, in the arena. */
Pb__TableSchema *root_directory_read_descriptor(const struct root_directory *root,
                                                struct span table, struct arena *arena,
                                                struct error *error);

bool root_directory_write_intent(const struct root_directory *root, const struct intent *intent,
                                 struct error *error);
bool root_directory_read_intent(const struct root_directory *root, struct arena *arena,
                                struct intent *intent, struct error *error);
bool root_directory_clear_intent(const struct root_directory *root, struct error *error);

#endif
