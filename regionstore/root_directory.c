#include "regionstore/root_directory.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/proto/cluster.pb-c.h"
#include "regionstore/files/region_directory.h"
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
    return table_directory_path(work->root->path, table, work->arena);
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

static bool check_namespaces(const struct work *work)
{
    struct file_names found;
    if (!list(work, join(work, work->root->path, "data"), &found))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.names[i];
        if (name[0] != '.' && strcmp(name, DEFAULT_NAMESPACE) != 0 &&
            strcmp(name, SYSTEM_NAMESPACE) != 0)
            return error_set(work->error, ERROR_IO,
                             "cannot use %s: it has the namespace %s, and namespaces other than "
                             "default and hbase are not implemented in Dorsal",
                             work->root->path, name);
    }
    return true;
}

static bool check_version(const struct work *work)
{
    void *found;
    if (!read_message(work, "hbase.version", &pb__hbase_version_file_content__descriptor, &found))
        return false;
    const Pb__HBaseVersionFileContent *content = found;
    return content == NULL || strcmp(content->version, LAYOUT_VERSION) == 0 ||
           error_set(work->error, ERROR_IO, "cannot use %s: its hbase.version is %s, not %s",
                     work->root->path, content->version, LAYOUT_VERSION);
}

static bool choose_cluster_id(const struct work *work, char **cluster_id)
{
    void *found;
    if (!read_message(work, "hbase.id", &pb__cluster_id__descriptor, &found))
        return false;
    uuid_t uuid;
    char fresh[UUID_STR_LEN];
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, fresh);
    const Pb__ClusterId *id = found;
    *cluster_id = memory_copy(span_of_text(id != NULL ? id->cluster_id : fresh));
    return true;
}

static bool write_if_missing(const struct work *work, const char *name,
                             const ProtobufCMessage *message)
{
    struct file_status status;
    return work->fs->stat(work->fs, join(work, work->root->path, name), &status, work->error) &&
           (status.kind != FILE_ABSENT || write_message(work, work->root->path, name, message));
}

bool root_directory_establish(const struct root_directory *root, struct error *error)
{
    Pb__HBaseVersionFileContent version = PB__HBASE_VERSION_FILE_CONTENT__INIT;
    version.version = LAYOUT_VERSION;
    Pb__ClusterId id = PB__CLUSTER_ID__INIT;
    id.cluster_id = root->cluster_id;
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    const bool is_written = write_if_missing(&work, "hbase.version", &version.base) &&
                            write_if_missing(&work, "hbase.id", &id.base);
    arena_release(&arena);
    return is_written;
}

struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error) ||
        (status.kind != FILE_DIRECTORY && !file_system_make_path(fs, path, error)))
        return NULL;
    struct file *lock = fs->lock_directory(fs, path, error);
    if (lock == NULL)
        return NULL;
    struct root_directory *root = memory_alloc(1, sizeof *root);
    *root = (struct root_directory){ fs, memory_copy(span_of_text(path)), NULL, lock };

    struct arena arena = { 0 };
    const struct work work = { root, fs, &arena, error };
    const bool is_usable = check_version(&work) && check_namespaces(&work) &&
                           choose_cluster_id(&work, &root->cluster_id);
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
    if (!file_system_make_path(work->fs, descriptors, work->error))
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

bool root_directory_write_region(const struct root_directory *root, const char *table_directory,
                                 const struct region_info *region, struct error *error)
{
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    const bool is_written = write_region(&work, table_directory, region) &&
                            root->fs->sync_directory(root->fs, table_directory, error);
    arena_release(&arena);
    return is_written;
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

/* The record is lines of text: the table, and then each region. */
bool root_directory_write_intent(const struct root_directory *root, const struct intent *intent,
                                 struct error *error)
{
    struct buffer lines = { 0 };
    for (size_t i = 0; i <= intent->region_count; i++) {
        buffer_append(&lines, i == 0 ? intent->table : intent->regions[i - 1]);
        buffer_append(&lines, SPAN_LITERAL("\n"));
    }
    char *path = memory_format("%s/" INTENT_FILE, root->path);
    const bool is_written = file_system_replace(root->fs, path, buffer_span(&lines), error);
    free(path);
    buffer_release(&lines);
    return is_written;
}

bool root_directory_read_intent(const struct root_directory *root, struct arena *arena,
                                struct intent *intent, struct error *error)
{
    const char *path = arena_format(arena, "%s/" INTENT_FILE, root->path);
    struct file_status status;
    struct span content;
    *intent = (struct intent){ 0 };
    if (!root->fs->stat(root->fs, path, &status, error))
        return false;
    if (status.kind == FILE_ABSENT)
        return true;
    if (!file_system_read_whole(root->fs, path, SMALL_FILE_BYTES_MAX, arena, &content, error))
        return false;

    struct span *regions = ARENA_NEW(arena, struct span, content.len / ENCODED_NAME_BYTES);
    char *rest = arena_format(arena, "%.*s", (int)content.len, content.ptr);
    intent->table = span_of_text(strsep(&rest, "\n"));
    intent->regions = regions;
    while (rest != NULL && rest[0] != '\0') {
        const char *name = strsep(&rest, "\n");
        if (strlen(name) != ENCODED_NAME_BYTES || name[strspn(name, "0123456789abcdef")] != '\0')
            return error_set(error, ERROR_IO, "%s is damaged", path);
        regions[intent->region_count++] = span_of_text(name);
    }
    return true;
}

bool root_directory_clear_intent(const struct root_directory *root, struct error *error)
{
    char *path = memory_format("%s/" INTENT_FILE, root->path);
    const bool is_cleared = file_system_delete_tree(root->fs, path, error);
    free(path);
    return is_cleared;
}
