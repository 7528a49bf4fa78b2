/*
 * A region's directory, data/<namespace>/<table>/<encoded name>/:
 *
 *   <family>/<file>                 store files (file_name.h has the kinds)
 *   .tmp/                           files being written or staged
 *   .row-stamps                     timestamps ahead of the clock (saved_stamps.h)
 *   recovered.edits/<id>.seqid      a floor: every edit up to that id has been flushed
 *
 * All of regionstore/files/ blocks, unless it says otherwise, and what it writes
 * is durable when it returns. A flush, a bulk load and one compaction per family
 * may use a directory at once.
 */
#ifndef DORSAL_REGION_DIRECTORY_H
#define DORSAL_REGION_DIRECTORY_H

#include "regionstore/region_info.h"
#include "regionstore/store_file.h"
#include "regionstore/table_schema.h"

/* Fill in the first four, which outlive it. It needs no clean-up. Keep one per loaded region. */
struct region_directory {
    struct file_system *fs;
    const char *root;
    const struct region_info *info;
    const struct table_schema *schema;

    /*
     * A commit failed and could not be undone, so the next load may find a file
     * that this one lacks. Compactions then keep the markers that would mask it.
     */
    atomic_bool may_hold_strays;
};

/* These do not block. The paths live in the arena. */
const char *table_directory_path(const char *root, struct span table, struct arena *arena);
const char *region_directory_path(const struct region_directory *directory, struct arena *arena);
const char *region_family_path(const struct region_directory *directory, uint16_t family,
                               struct arena *arena);

/*
 * Opens the store files, in the order of store_files_sort, and changes nothing.
 * Empty files and those that a compaction has replaced are left out. What Dorsal
 * cannot read is refused by name. A missing directory has no files.
 */
bool region_directory_load(const struct region_directory *directory, struct store_files *files,
                           struct error *error);

/*
 * While nothing is being written or staged there. Makes the way to the directory
 * durable, completes a bulk load that was cut short, empties .tmp, and archives what
 * loading leaves out. Open files stay usable.
 */
bool region_directory_tidy(const struct region_directory *directory, int64_t now_ms,
                           struct error *error);

/* The highest .seqid, or 0. The files' own ids may be higher. */
bool region_directory_read_floor(const struct region_directory *directory, uint64_t *sequence_id,
                                 struct error *error);

/* Never lowers the floor. */
bool region_directory_write_floor(const struct region_directory *directory, uint64_t sequence_id,
                                  struct error *error);

/* Whether any reference or link there names that region, whose directory must then stay. */
bool region_directory_refers_to(const struct region_directory *directory,
                                struct span parent_encoded_name, bool *refers, struct error *error);

#endif
