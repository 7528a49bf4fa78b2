#include "regionstore/files/snapshot.h"

#include <libgen.h>

#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"
#include "regionstore/files/reference.h"
#include "regionstore/name_messages.h"

#define DESCRIPTION_FILE ".snapshotinfo"
#define DESCRIPTION_BYTES_MAX MIB
#define MANIFEST_BYTES_MAX (64 * MIB) /* HBase's own limit. */

typedef Pb__SnapshotRegionManifest__StoreFile file_entry;
typedef Pb__SnapshotRegionManifest__FamilyFiles family_entry;

static const char *path_of(const char *root, const char *name, struct arena *arena)
{
    return arena_format(arena, "%s/" SNAPSHOTS_DIRECTORY "/%s", root, name);
}

static file_entry *describe_file(const struct store_file *file, struct arena *arena)
{
    file_entry *entry = protobuf_new(&pb__snapshot_region_manifest__store_file__descriptor, arena);
    entry->name = arena_format(arena, "%s", file->name);
    entry->has_file_size = true;
    entry->file_size = hfile_info(file->hfile)->bytes;
    struct file_name name;
    if (file_name_parse(file->name, &name) && file_name_is_reference(&name)) {
        const bool is_top = file->end_row.len == 0;
        const struct reference half = { is_top ? file->start_row : file->end_row, is_top };
        entry->reference = protobuf_unpack_with_magic(&pb__reference__descriptor,
                                                      reference_encode(half, arena), arena);
    }
    return entry;
}

Pb__SnapshotRegionManifest *snapshot_describe_region(const struct region_directory *directory,
                                                     const struct store_files *files,
                                                     struct arena *arena)
{
    Pb__SnapshotRegionManifest *region =
        protobuf_new(&pb__snapshot_region_manifest__descriptor, arena);
    region->region_info = region_info_message(directory->info, arena);
    region->family_files = ARENA_NEW(arena, family_entry *, files->count);
    file_entry **entries = ARENA_NEW(arena, file_entry *, files->count);
    for (size_t i = 0; i < files->count; i++) {
        const struct store_file *file = files->files[i];
        if (i == 0 || file->family != files->files[i - 1]->family) {
            family_entry *family =
                protobuf_new(&pb__snapshot_region_manifest__family_files__descriptor, arena);
            family->family_name = binary_of_span(
                arena_copy(arena, family_name(&directory->schema->families[file->family])));
            family->store_files = &entries[i];
            region->family_files[region->n_family_files++] = family;
        }
        entries[i] = describe_file(file, arena);
        region->family_files[region->n_family_files - 1]->n_store_files++;
    }
    return region;
}

/* Makes the directory of drafts, and clears the name's place in it. */
static const char *prepare_draft(struct file_work *work, const char *name)
{
    const char *drafts = path_of(work->root, DRAFTS_DIRECTORY, &work->arena);
    const char *draft = work_join(work, drafts, name);
    return work_make_path(work, work->root, drafts) &&
                   file_system_delete_tree(work->fs, draft, work->error)
               ? draft
               : NULL;
}

static bool write_message(struct file_work *work, const char *directory, const char *name,
                          const ProtobufCMessage *message, size_t bytes_max)
{
    const struct span content = protobuf_pack(message, &work->arena);
    if (content.len > bytes_max)
        return error_set(work->error, ERROR_SNAPSHOT_CREATION,
                         "The snapshot's %s would take over %zu bytes", name, bytes_max);
    return work_create(work, work_join(work, directory, name), content);
}

static bool sync_parent(struct file_work *work, const char *path)
{
    return work_sync(work, dirname(arena_format(&work->arena, "%s", path)));
}

/*
 * The old name must not outlive a power loss beside the new one, since drafts get deleted.
 * A rename that cannot be made durable is taken back, so that a failure has changed nothing.
 */
static bool commit_rename(struct file_work *work, const char *from, const char *to)
{
    if (!work_rename(work, from, to))
        return false;
    if (sync_parent(work, from) && sync_parent(work, to))
        return true;
    struct error ignored;
    (void)work->fs->rename(work->fs, to, from, &ignored);
    return false;
}

bool snapshot_write(struct file_system *fs, const char *root, const struct snapshot *snapshot,
                    struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    const char *name = snapshot->description->name;
    const char *draft = prepare_draft(&work, name);
    if (draft == NULL)
        return work_end(&work, false);
    const bool is_written = file_system_make_path(fs, draft, error) &&
                            write_message(&work, draft, DESCRIPTION_FILE,
                                          &snapshot->description->base, DESCRIPTION_BYTES_MAX) &&
                            write_message(&work, draft, SNAPSHOT_MANIFEST,
                                          &snapshot->manifest->base, MANIFEST_BYTES_MAX) &&
                            work_sync(&work, draft) &&
                            commit_rename(&work, draft, path_of(root, name, &work.arena));
    if (!is_written)
        work_discard(&work, draft);
    return work_end(&work, is_written);
}

bool snapshot_delete(struct file_system *fs, const char *root, const char *name,
                     struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    const char *draft = prepare_draft(&work, name);
    const bool is_deleted =
        draft != NULL && commit_rename(&work, path_of(root, name, &work.arena), draft);
    if (is_deleted)
        work_discard(&work, draft);
    return work_end(&work, is_deleted);
}

static const char *draft_path(const char *root, const char *name, struct arena *arena)
{
    return arena_format(arena, "%s/%s", path_of(root, DRAFTS_DIRECTORY, arena), name);
}

/* An earlier attempt may have left the file, and if it was a stock server's, Hadoop's checksum. */
bool snapshot_add_to_draft(struct file_system *fs, const char *root, const char *name,
                           struct span encoded_name, const Pb__SnapshotRegionManifest *region,
                           struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    const char *draft = draft_path(root, name, &work.arena);
    const char *file =
        arena_format(&work.arena, "region-manifest.%.*s", (int)encoded_name.len, encoded_name.ptr);
    bool exists;
    return work_end(
        &work, work_exists(&work, draft, &exists) &&
                   (exists ||
                    error_set(error, ERROR_SNAPSHOT_CREATION,
                              "%s is missing: the snapshot has been given up, or the master has an "
                              "hbase.snapshot.working.dir, which is not implemented in Dorsal",
                              draft)) &&
                   file_system_delete_tree(fs, arena_format(&work.arena, "%s/.%s.crc", draft, file),
                                           error) &&
                   file_system_delete_tree(fs, work_join(&work, draft, file), error) &&
                   write_message(&work, draft, file, &region->base, MANIFEST_BYTES_MAX) &&
                   work_sync(&work, draft));
}

Pb__SnapshotDataManifest *snapshot_read_draft(struct file_system *fs, const char *root,
                                              const char *name, struct arena *arena,
                                              struct error *error)
{
    const char *path = arena_format(arena, "%s/" SNAPSHOT_MANIFEST, draft_path(root, name, arena));
    return snapshot_read_manifest(fs, path, arena, error);
}

bool snapshot_discard_drafts(struct file_system *fs, const char *root, struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    return work_end(
        &work, file_system_delete_tree(fs, path_of(root, DRAFTS_DIRECTORY, &work.arena), error));
}

bool snapshot_exists(struct file_system *fs, const char *root, const char *name, bool *exists,
                     struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    return work_end(&work, work_exists(&work, path_of(root, name, &work.arena), exists));
}

static void *read_message(struct file_system *fs, const char *path,
                          const ProtobufCMessageDescriptor *type, size_t bytes_max,
                          struct arena *arena, struct error *error)
{
    struct file_status status;
    struct span content = { 0 };
    if (!fs->stat(fs, path, &status, error) ||
        (status.kind == FILE_REGULAR &&
         !file_system_read_whole(fs, path, bytes_max, arena, &content, error)))
        return NULL;
    void *message = protobuf_unpack(type, content, arena);
    if (message == NULL)
        error_format(error, ERROR_SNAPSHOT_CORRUPTED, "%s is missing or damaged", path);
    return message;
}

static Pb__SnapshotDescription *read_description(struct file_system *fs, const char *root,
                                                 const char *name, struct arena *arena,
                                                 struct error *error)
{
    const char *path = arena_format(arena, "%s/" DESCRIPTION_FILE, path_of(root, name, arena));
    return read_message(fs, path, &pb__snapshot_description__descriptor, DESCRIPTION_BYTES_MAX,
                        arena, error);
}

Pb__SnapshotDataManifest *snapshot_read_manifest(struct file_system *fs, const char *path,
                                                 struct arena *arena, struct error *error)
{
    return read_message(fs, path, &pb__snapshot_data_manifest__descriptor, MANIFEST_BYTES_MAX,
                        arena, error);
}

bool snapshot_read(struct file_system *fs, const char *root, const char *name, struct arena *arena,
                   struct snapshot *snapshot, struct error *error)
{
    snapshot->description = read_description(fs, root, name, arena, error);
    if (snapshot->description == NULL)
        return false;
    if (snapshot->description->version != SNAPSHOT_LAYOUT_VERSION)
        return error_not_implemented(error, "A snapshot layout other than version 2");
    const char *path = arena_format(arena, "%s/" SNAPSHOT_MANIFEST, path_of(root, name, arena));
    snapshot->manifest = snapshot_read_manifest(fs, path, arena, error);
    return snapshot->manifest != NULL;
}

bool snapshot_list(struct file_system *fs, const char *root, struct arena *arena,
                   struct snapshot_list *list, struct error *error)
{
    struct file_work work = { .fs = fs, .root = root, .error = error };
    struct file_names found;
    if (!work_list_directories(&work, work_join(&work, root, SNAPSHOTS_DIRECTORY), &found))
        return work_end(&work, false);
    name_set_sort(&(struct name_set){ .names = found.names, .count = found.count });
    *list = (struct snapshot_list){ ARENA_NEW(arena, Pb__SnapshotDescription *, found.count), 0 };
    for (size_t i = 0; i < found.count; i++) {
        struct error unreadable;
        Pb__SnapshotDescription *description =
            read_description(fs, root, found.names[i], arena, &unreadable);
        if (description == NULL && unreadable.kind != ERROR_SNAPSHOT_CORRUPTED) {
            *error = unreadable;
            return work_end(&work, false);
        }
        if (description != NULL && strcmp(description->name, found.names[i]) == 0)
            list->descriptions[list->count++] = description;
    }
    return work_end(&work, true);
}
