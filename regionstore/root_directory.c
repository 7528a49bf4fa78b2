#include "regionstore/root_directory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/proto/cluster.pb-c.h"
#include "regionstore/files/region_directory.h"
#include "regionstore/name_messages.h"

#define LAYOUT_VERSION "8"
#define INTENT_FILE ".schema-change"
#define DESCRIPTOR_PREFIX ".tableinfo."
#define INTENT_DESCRIPTOR "descriptor after "
#define INTENT_BYTES_MAX (16 * MIB)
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

static bool check_established(const struct work *work)
{
    static const char *const names[] = { "hbase.version", "hbase.id" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct file_status status;
        if (!work->fs->stat(work->fs, join(work, work->root->path, names[i]), &status, work->error))
            return false;
        if (status.kind != FILE_REGULAR)
            return error_set(work->error, ERROR_IO,
                             "%s is not a cluster's root directory: it has no %s", work->root->path,
                             names[i]);
    }
    return true;
}

static struct root_directory *claim(struct file_system *fs, const char *path, enum lock_kind kind,
                                    struct error *error)
{
    struct file *lock = fs->lock_directory(fs, path, kind, error);
    if (lock == NULL)
        return NULL;
    struct root_directory *root = memory_alloc(1, sizeof *root);
    *root = (struct root_directory){ fs, memory_copy(span_of_text(path)), NULL, lock };

    struct arena arena = { 0 };
    const struct work work = { root, fs, &arena, error };
    const bool is_usable = (kind == LOCK_ALONE || check_established(&work)) &&
                           check_version(&work) && choose_cluster_id(&work, &root->cluster_id);
    arena_release(&arena);
    if (is_usable)
        return root;
    root_directory_close(root);
    return NULL;
}

struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error) ||
        (status.kind != FILE_DIRECTORY && !file_system_make_path(fs, path, error)))
        return NULL;
    return claim(fs, path, LOCK_ALONE, error);
}

struct root_directory *root_directory_open_shared(struct file_system *fs, const char *path,
                                                  struct error *error)
{
    return claim(fs, path, LOCK_SHARED, error);
}

void root_directory_close(struct root_directory *root)
{
    file_close(root->lock);
    free(root->cluster_id);
    free(root->path);
    free(root);
}

static const char *namespace_path(const struct root_directory *root, struct span namespace,
                                  struct arena *arena)
{
    return arena_format(arena, "%s/data/%.*s", root->path, (int)namespace.len, namespace.ptr);
}

static bool list_namespace(const struct work *work, const char *namespace, struct buffer *tables)
{
    struct file_names found;
    if (!list(work, namespace_path(work->root, span_of_text(namespace), work->arena), &found))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const struct span name =
            span_of_text(strcmp(namespace, DEFAULT_NAMESPACE) == 0
                             ? found.names[i]
                             : arena_format(work->arena, "%s:%s", namespace, found.names[i]));
        buffer_append(tables, span_of(&name, sizeof name));
    }
    return true;
}

bool root_directory_list_tables(const struct root_directory *root, struct arena *arena,
                                struct table_names *tables, struct error *error)
{
    const struct work work = { root, root->fs, arena, error };
    struct file_names namespaces;
    struct buffer names = { 0 };
    bool is_listed = list(&work, join(&work, root->path, "data"), &namespaces);
    for (size_t i = 0; is_listed && i < namespaces.count; i++)
        is_listed = list_namespace(&work, namespaces.names[i], &names);
    tables->count = buffer_length(&names) / sizeof *tables->names;
    tables->names = ARENA_NEW(arena, struct span, tables->count);
    span_put((uint8_t *)tables->names, buffer_span(&names));
    buffer_release(&names);
    return is_listed;
}

bool root_directory_add_namespace(const struct root_directory *root, struct span namespace,
                                  struct error *error)
{
    struct arena arena = { 0 };
    const bool is_made =
        file_system_make_path(root->fs, namespace_path(root, namespace, &arena), error);
    arena_release(&arena);
    return is_made;
}

bool root_directory_remove_namespace(const struct root_directory *root, struct span namespace,
                                     struct error *error)
{
    struct arena arena = { 0 };
    const char *path = namespace_path(root, namespace, &arena);
    struct file_status status;
    const bool is_removed = root->fs->stat(root->fs, path, &status, error) &&
                            (status.kind == FILE_ABSENT || root->fs->remove(root->fs, path, error));
    arena_release(&arena);
    return is_removed;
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

static const char *descriptors_path(const struct work *work, struct span table)
{
    return join(work, table_path(work, table), ".tabledesc");
}

static uint64_t highest_sequence(const struct file_names *files)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < files->count; i++)
        if (span_starts_with(span_of_text(files->names[i]), SPAN_LITERAL(DESCRIPTOR_PREFIX)))
            highest = MAX(highest, strtoul(files->names[i] + strlen(DESCRIPTOR_PREFIX), NULL, 10));
    return highest;
}

static bool write_descriptor(const struct work *work, const Pb__TableSchema *descriptor)
{
    const char *directory =
        descriptors_path(work, table_name_of_message(descriptor->table_name, work->arena));
    struct file_names former;
    if (!file_system_make_path(work->fs, directory, work->error) || !list(work, directory, &former))
        return false;
    const size_t bytes = PROTOBUF_MAGIC.len + protobuf_c_message_get_packed_size(&descriptor->base);
    const char *name = arena_format(work->arena, DESCRIPTOR_PREFIX "%010" PRIu64 ".%zu",
                                    highest_sequence(&former) + 1, bytes);
    bool is_written = write_message(work, directory, name, &descriptor->base);
    for (size_t i = 0; is_written && i < former.count; i++)
        is_written =
            file_system_delete_tree(work->fs, join(work, directory, former.names[i]), work->error);
    return is_written;
}

bool root_directory_write_descriptor(const struct root_directory *root,
                                     const Pb__TableSchema *descriptor, struct error *error)
{
    struct arena arena = { 0 };
    const bool is_written =
        write_descriptor(&(struct work){ root, root->fs, &arena, error }, descriptor);
    arena_release(&arena);
    return is_written;
}

bool root_directory_descriptor_sequence(const struct root_directory *root, struct span table,
                                        uint64_t *sequence, struct error *error)
{
    struct arena arena = { 0 };
    const struct work work = { root, root->fs, &arena, error };
    struct file_names files;
    const bool is_listed = list(&work, descriptors_path(&work, table), &files);
    *sequence = is_listed ? highest_sequence(&files) : 0;
    arena_release(&arena);
    return is_listed;
}

static bool write_table(const struct work *work, const Pb__TableSchema *descriptor,
                        const struct region_info *regions, size_t region_count)
{
    const char *directory = table_path(work, regions[0].table);
    if (!file_system_make_path(work->fs, directory, work->error))
        return false;
    for (size_t i = 0; i < region_count; i++)
        if (!write_region(work, directory, &regions[i]))
            return false;
    return work->fs->sync_directory(work->fs, directory, work->error) &&
           write_descriptor(work, descriptor);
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

static Pb__TableSchema *read_descriptor(const struct root_directory *root, struct span table,
                                        struct arena *arena, struct error *error)
{
    const struct work work = { root, root->fs, arena, error };
    const char *directory = descriptors_path(&work, table);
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

/* A master that alters the table may replace the file between the listing and the reading. */
Pb__TableSchema *root_directory_read_descriptor(const struct root_directory *root,
                                                struct span table, struct arena *arena,
                                                struct error *error)
{
    struct error failure;
    Pb__TableSchema *descriptor = read_descriptor(root, table, arena, &failure);
    return descriptor != NULL ? descriptor : read_descriptor(root, table, arena, error);
}

/* The record is lines of text: the table, each region, and one that any descriptor follows. */
bool root_directory_write_intent(const struct root_directory *root, const struct intent *intent,
                                 struct error *error)
{
    struct buffer lines = { 0 };
    for (size_t i = 0; i <= intent->region_count; i++) {
        buffer_append(&lines, i == 0 ? intent->table : intent->regions[i - 1]);
        buffer_append(&lines, SPAN_LITERAL("\n"));
    }
    if (intent->descriptor.len > 0) {
        char *heading = memory_format(INTENT_DESCRIPTOR "%" PRIu64 "\n", intent->former_sequence);
        buffer_append(&lines, span_of_text(heading));
        buffer_append(&lines, intent->descriptor);
        free(heading);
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
    if (!file_system_read_whole(root->fs, path, INTENT_BYTES_MAX, arena, &content, error))
        return false;

    struct span *regions = ARENA_NEW(arena, struct span, content.len / ENCODED_NAME_BYTES);
    char *rest = arena_format(arena, "%.*s", (int)content.len, content.ptr);
    const char *text = rest;
    intent->table = span_of_text(strsep(&rest, "\n"));
    intent->regions = regions;
    while (rest != NULL && rest[0] != '\0') {
        const char *name = strsep(&rest, "\n");
        if (rest != NULL && span_starts_with(span_of_text(name), SPAN_LITERAL(INTENT_DESCRIPTOR))) {
            intent->former_sequence = strtoul(name + strlen(INTENT_DESCRIPTOR), NULL, 10);
            intent->descriptor = span_after(content, (size_t)(rest - text));
            break;
        }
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
