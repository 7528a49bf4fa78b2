#include "regionstore/root_directory.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/proto/cluster.pb-c.h"
#include "regionstore/name_messages.h"

#define LAYOUT_VERSION "8"
#define INTENT_FILE ".schema-change"
#define DESCRIPTOR_PREFIX ".tableinfo."
#define SMALL_FILE_BYTES_MAX (4 * KIB)

/* What every step of one operation needs. Paths and messages live in the arena. */
struct work {
    const struct root_directory *root;
    struct file_system *fs;
    struct arena *arena;
    struct error *error;
};

static const char *join(const struct work *work, const char *directory, const char *name)
{
    return arena_format(work->arena, "%s/%s", directory, name);
}

static const char *table_path(const struct work *work, struct span table)
{
    const struct span namespace = table_namespace(table);
    const struct span qualifier = table_qualifier(table);
    return arena_format(work->arena, "%s/data/%.*s/%.*s", work->root->path, (int)namespace.len,
                        namespace.ptr, (int)qualifier.len, qualifier.ptr);
}

/* Anything but a directory has no names in it. */
static bool list(const struct work *work, const char *path, struct file_names *names)
{
    struct file_status status;
    *names = (struct file_names){ 0 };
    return work->fs->stat(work->fs, path, &status, work->error) &&
           (status.kind != FILE_DIRECTORY ||
            work->fs->list(work->fs, path, work->arena, names, work->error));
}

/* *message is NULL if the file does not exist. */
static bool read_message(const struct work *work, const char *name,
                         const ProtobufCMessageDescriptor *type, void **message)
{
    const char *path = join(work, work->root->path, name);
    struct file_status status;
    struct span content;
    *message = NULL;
    if (!work->fs->stat(work->fs, path, &status, work->error))
        return false;
    if (status.kind == FILE_ABSENT)
        return true;
    if (!file_system_read_whole(work->fs, path, SMALL_FILE_BYTES_MAX, work->arena, &content,
                                work->error))
        return false;
    *message = protobuf_unpack_with_magic(type, content, work->arena);
    return *message != NULL || error_set(work->error, ERROR_IO, "%s is damaged", path);
}

static bool write_message(const struct work *work, const char *directory, const char *name,
                          const ProtobufCMessage *message)
{
    return file_system_replace(work->fs, join(work, directory, name),
                               protobuf_pack_with_magic(message, work->arena), work->error);
}

/* Store files and recovered edits lie at data/<namespace>/<table>/<region>/<family>/<file>. */
enum {
    STORE_FILE_DEPTH = 5
};

// NOLINTNEXTLINE(misc-no-recursion): no deeper than STORE_FILE_DEPTH.
static bool check_no_store_files(const struct work *work, const char *path, unsigned depth)
{
    if (depth == STORE_FILE_DEPTH)
        return error_set(work->error, ERROR_IO,
                         "cannot use %s: store files are not implemented in Dorsal, and it has %s",
                         work->root->path, path);
    struct file_names entries;
    if (!list(work, path, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (!check_no_store_files(work, join(work, path, entries.names[i]), depth + 1))
            return false;
    return true;
}

static bool check_no_master_data(const struct work *work)
{
    struct file_status status;
    if (!work->fs->stat(work->fs, join(work, work->root->path, "MasterData"), &status, work->error))
        return false;
    return status.kind == FILE_ABSENT ||
           error_set(work->error, ERROR_IO,
                     "cannot use %s: it has MasterData, and taking over a stock HBase's directory "
                     "is not implemented in Dorsal",
                     work->root->path);
}

/* Reads both files before it writes either. */
static bool identify(const struct work *work, char **cluster_id)
{
    void *found_version;
    void *found_id;
    if (!read_message(work, "hbase.version", &pb__hbase_version_file_content__descriptor,
                      &found_version) ||
        !read_message(work, "hbase.id", &pb__cluster_id__descriptor, &found_id))
        return false;

    Pb__HBaseVersionFileContent version = PB__HBASE_VERSION_FILE_CONTENT__INIT;
    version.version = LAYOUT_VERSION;
    if (found_version != NULL)
        version = *(Pb__HBaseVersionFileContent *)found_version;
    if (strcmp(version.version, LAYOUT_VERSION) != 0)
        return error_set(work->error, ERROR_IO, "cannot use %s: its hbase.version is %s, not %s",
                         work->root->path, version.version, LAYOUT_VERSION);

    uuid_t uuid;
    uuid_generate_random(uuid);
    Pb__ClusterId id = PB__CLUSTER_ID__INIT;
    id.cluster_id = arena_alloc(work->arena, UUID_STR_LEN);
    uuid_unparse_lower(uuid, id.cluster_id);
    if (found_id != NULL)
        id = *(Pb__ClusterId *)found_id;
    *cluster_id = memory_copy(span_of_text(id.cluster_id));

    const char *path = work->root->path;
    return (found_version != NULL || write_message(work, path, "hbase.version", &version.base)) &&
           (found_id != NULL || write_message(work, path, "hbase.id", &id.base));
}

struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error)
{
    if (!file_system_make_path(fs, path, error))
        return NULL;
    struct file *lock = fs->lock_directory(fs, path, error);
    if (lock == NULL)
        return NULL;
    struct root_directory *root = memory_alloc(1, sizeof *root);
    *root = (struct root_directory){ fs, memory_copy(span_of_text(path)), NULL, lock };

    struct arena arena = { 0 };
    const struct work work = { root, fs, &arena, error };
    const bool is_usable = check_no_master_data(&work) &&
                           check_no_store_files(&work, join(&work, path, "data"), 0) &&
                           identify(&work, &root->cluster_id);
    arena_release(&arena);
    if (is_usable)
        return root;
    root_directory_close(root);
    return NULL;
}

void root_directory_close(struct root_directory *root)
{
    file_close(root->lock);
    free(root->cluster_id);
    free(root->path);
    free(root);
}

bool root_directory_list_tables(const struct root_directory *root, struct arena *arena,
                                struct table_names *tables, struct error *error)
{
    const struct work work = { root, root->fs, arena, error };
    struct file_names user;
    struct file_names system;
    if (!list(&work, join(&work, root->path, "data/" DEFAULT_NAMESPACE), &user) ||
        !list(&work, join(&work, root->path, "data/" SYSTEM_NAMESPACE), &system))
        return false;
    *tables = (struct table_names){ ARENA_NEW(arena, struct span, user.count + system.count), 0 };
    for (size_t i = 0; i < user.count; i++)
        tables->names[tables->count++] = span_of_text(user.names[i]);
    for (size_t i = 0; i < system.count; i++)
        tables->names[tables->count++] =
            span_of_text(arena_format(arena, SYSTEM_NAMESPACE ":%s", system.names[i]));
    return true;
}

/* The caller syncs the table's directory, once for all its regions. */
static bool write_region(const struct work *work, const char *table_directory,
                         const struct region_info *info)
{
    const char *directory = join(work, table_directory, (const char *)info->encoded_name.ptr);
    struct buffer content = { 0 };
    buffer_append(&content, PROTOBUF_MAGIC);
    protobuf_append_delimited(&content, &region_info_message(info, work->arena)->base);
    const bool is_written = work->fs->make_directory(work->fs, directory, work->error) &&
                            file_system_replace(work->fs, join(work, directory, ".regioninfo"),
                                                buffer_span(&content), work->error);
    buffer_release(&content);
    return is_written;
}

static bool write_table(const struct work *work, const Pb__TableSchema *descriptor,
                        const struct region_info *regions, size_t region_count)
{
    const char *directory = table_path(work, regions[0].table);
    const char *descriptors = join(work, directory, ".tabledesc");
    if (!file_system_delete_tree(work->fs, directory, work->error) ||
        !file_system_make_path(work->fs, descriptors, work->error))
        return false;
    for (size_t i = 0; i < region_count; i++)
        if (!write_region(work, directory, &regions[i]))
            return false;
    const size_t bytes = PROTOBUF_MAGIC.len + protobuf_c_message_get_packed_size(&descriptor->base);
    const char *name = arena_format(work->arena, DESCRIPTOR_PREFIX "%010d.%zu", 1, bytes);
    return work->fs->sync_directory(work->fs, directory, work->error) &&
           write_message(work, descriptors, name, &descriptor->base);
}

bool root_directory_write_table(const struct root_directory *root,
                                const Pb__TableSchema *descriptor,
                                const struct region_info *regions, size_t region_count,
                                struct error *error)
{
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    const bool is_written = write_table(&work, descriptor, regions, region_count);
    arena_release(&arena);
    return is_written;
}

bool root_directory_delete_table(const struct root_directory *root, struct span table,
                                 struct error *error)
{
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    const bool is_deleted = file_system_delete_tree(root->fs, table_path(&work, table), error);
    arena_release(&arena);
    return is_deleted;
}

/* Sequence numbers have ten digits, so the names sort as the numbers do. */
static int newest_first(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

Pb__TableSchema *root_directory_read_descriptor(const struct root_directory *root,
                                                struct span table, struct arena *arena,
                                                struct error *error)
{
    const struct work work = { root, root->fs, arena, error };
    const char *directory = join(&work, table_path(&work, table), ".tabledesc");
    struct file_names files;
    if (!list(&work, directory, &files))
        return NULL;
    if (files.count > 1)
        qsort(files.names, files.count, sizeof files.names[0], newest_first);

    for (size_t i = 0; i < files.count; i++) {
        if (!span_starts_with(span_of_text(files.names[i]), SPAN_LITERAL(DESCRIPTOR_PREFIX)))
            continue;
        struct span content;
        if (!file_system_read_whole(root->fs, join(&work, directory, files.names[i]),
                                    PROTOBUF_MAGIC.len + DESCRIPTOR_BYTES_MAX, arena, &content,
                                    error))
            return NULL;
        /* A file that was cut between two fields still parses, so its name gives its length. */
        const char *length = strchr(files.names[i] + strlen(DESCRIPTOR_PREFIX), '.');
        if (length != NULL && strtoull(length + 1, NULL, 10) != content.len)
            continue;
        Pb__TableSchema *descriptor =
            protobuf_unpack_with_magic(&pb__table_schema__descriptor, content, arena);
        if (descriptor != NULL && descriptor->table_name != NULL &&
            span_equal(table_name_of_message(descriptor->table_name, arena), table))
            return descriptor;
    }
    error_format(error, ERROR_IO, "%s holds no intact table descriptor", directory);
    return NULL;
}

bool root_directory_write_intent(const struct root_directory *root, struct span table,
                                 struct error *error)
{
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    const bool is_written =
        write_message(&work, root->path, INTENT_FILE, &table_name_message(table, &arena)->base);
    arena_release(&arena);
    return is_written;
}

bool root_directory_read_intent(const struct root_directory *root, struct arena *arena,
                                struct span *table, struct error *error)
{
    const struct work work = { root, root->fs, arena, error };
    void *message;
    if (!read_message(&work, INTENT_FILE, &pb__table_name__descriptor, &message))
        return false;
    *table = message == NULL ? SPAN_LITERAL("") : table_name_of_message(message, arena);
    return true;
}

bool root_directory_clear_intent(const struct root_directory *root, struct error *error)
{
    char *path = memory_format("%s/" INTENT_FILE, root->path);
    const bool is_cleared = file_system_delete_tree(root->fs, path, error);
    free(path);
    return is_cleared;
}
