/*
 * Snapshots on disk, in HBase's layout 2. A snapshot names store files, and holds no cells.
 *
 *   .hbase-snapshot/<name>/.snapshotinfo    a SnapshotDescription
 *   .hbase-snapshot/<name>/data.manifest    a SnapshotDataManifest
 *   .hbase-snapshot/.tmp/<name>/            one that is being written or deleted
 *
 * A snapshot comes and goes by one rename. Names have been checked by the caller.
 */
#ifndef DORSAL_SNAPSHOT_H
#define DORSAL_SNAPSHOT_H

#include "base/proto/files.pb-c.h"
#include "regionstore/files/region_directory.h"

#define SNAPSHOTS_DIRECTORY ".hbase-snapshot"
#define SNAPSHOT_MANIFEST "data.manifest"
#define SNAPSHOT_LAYOUT_VERSION 2

struct snapshot {
    Pb__SnapshotDescription *description;
    Pb__SnapshotDataManifest *manifest;
};

struct snapshot_list {
    Pb__SnapshotDescription **descriptions; /* In order of name. */
    size_t count;
};

/* Does not block. The files are in a view's order. The result lives in the arena. */
Pb__SnapshotRegionManifest *snapshot_describe_region(const struct region_directory *directory,
                                                     const struct store_files *files,
                                                     struct arena *arena);

/* For these two, the caller has paused the archive's cleaning. */
bool snapshot_write(struct file_system *fs, const char *root, const struct snapshot *snapshot,
                    struct error *error);
bool snapshot_delete(struct file_system *fs, const char *root, const char *name,
                     struct error *error);

/*
 * While HBase's master takes a snapshot, each server adds its regions to the draft. Then the
 * master gathers them in the draft's manifest, which is read into the arena.
 */
bool snapshot_add_to_draft(struct file_system *fs, const char *root, const char *name,
                           struct span encoded_name, const Pb__SnapshotRegionManifest *region,
                           struct error *error);
Pb__SnapshotDataManifest *snapshot_read_draft(struct file_system *fs, const char *root,
                                              const char *name, struct arena *arena,
                                              struct error *error);

/* At the start: deletes what a crash left of those two. */
bool snapshot_discard_drafts(struct file_system *fs, const char *root, struct error *error);

bool snapshot_exists(struct file_system *fs, const char *root, const char *name, bool *exists,
                     struct error *error);

/* What the rest give lives in the arena. As in HBase, one with a damaged description is not listed.
 */
bool snapshot_list(struct file_system *fs, const char *root, struct arena *arena,
                   struct snapshot_list *list, struct error *error);
bool snapshot_read(struct file_system *fs, const char *root, const char *name, struct arena *arena,
                   struct snapshot *snapshot, struct error *error);
Pb__SnapshotDataManifest *snapshot_read_manifest(struct file_system *fs, const char *path,
                                                 struct arena *arena, struct error *error);

#endif
