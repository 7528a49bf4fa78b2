/* The root directory's namespaces, tables and regions, and the files that describe them. */
#include <inttypes.h>
#include <stdlib.h>

#include "regionstore/files/file_work.h"
#include "regionstore/name_messages.h"
#include "regionstore/root_directory.h"

#define DESCRIPTOR_PREFIX ".tableinfo."

static struct file_work work_at(const struct root_directory *root, struct error *error)
{
    return (struct file_work){ .fs = root->fs, .root = root->path, .error = error };
}

static const char *table_path(struct file_work *work, struct span table)
{
    return table_directory_path(work->root, table, &work->arena);
}

static const char *namespace_path(struct file_work *work, struct span namespace)
{
    return work_join_span(work, work_join(work, work->root, "data"), namespace);
}

/* The names that it adds live in the arena. */
static bool list_namespace(struct file_work *work, const char *namespace, struct arena *arena,
                           struct buffer *tables)
{
    struct file_names found;
    if (!work_list(work, namespace_path(work, span_of_text(namespace)), &found))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const struct span name =
            span_of_text(strcmp(namespace, DEFAULT_NAMESPACE) == 0
                             ? arena_format(arena, "%s", found.names[i])
                             : arena_format(arena, "%s:%s", namespace, found.names[i]));
        buffer_append(tables, span_of(&name, sizeof name));
    }
    return true;
}

bool root_directory_list_tables(const struct root_directory *root, struct arena *arena,
                                struct table_names *tables, struct error *error)
{
    struct file_work work = work_at(root, error);
    struct file_names namespaces;
    struct buffer names = { 0 };
    bool is_listed = work_list(&work, work_join(&work, root->path, "data"), &namespaces);
    for (size_t i = 0; is_listed && i < namespaces.count; i++)
        is_listed = list_namespace(&work, namespaces.names[i], arena, &names);
    tables->count = buffer_length(&names) / sizeof *tables->names;
    tables->names = ARENA_NEW(arena, struct span, tables->count);
    span_put((uint8_t *)tables->names, buffer_span(&names));
    buffer_release(&names);
    return work_end(&work, is_listed);
}

bool root_directory_add_namespace(const struct root_directory *root, struct span namespace,
                                  struct error *error)
{
    struct file_work work = work_at(root, error);
    return work_end(&work,
                    file_system_make_path(root->fs, namespace_path(&work, namespace), error));
}

bool root_directory_remove_namespace(const struct root_directory *root, struct span namespace,
                                     struct error *error)
{
    struct file_work work = work_at(root, error);
    const char *path = namespace_path(&work, namespace);
    bool exists;
    return work_end(&work, work_exists(&work, path, &exists) &&
                               (!exists || root->fs->remove(root->fs, path, error)));
}

/* The caller syncs the table's directory, once for all its regions. */
static bool write_region(struct file_work *work, const char *table_directory,
                         const struct region_info *info)
{
    const char *directory = work_join(work, table_directory, (const char *)info->encoded_name.ptr);
    struct buffer content = { 0 };
    buffer_append(&content, PROTOBUF_MAGIC);
    protobuf_append_delimited(&content, &region_info_message(info, &work->arena)->base);
    const bool is_written = work->fs->make_directory(work->fs, directory, work->error) &&
                            file_system_replace(work->fs, work_join(work, directory, ".regioninfo"),
                                                buffer_span(&content), work->error);
    buffer_release(&content);
    return is_written;
}

static const char *descriptors_path(struct file_work *work, struct span table)
{
    return work_join(work, table_path(work, table), ".tabledesc");
}

static bool is_descriptor(const char *file_name)
{
    return span_starts_with(span_of_text(file_name), SPAN_LITERAL(DESCRIPTOR_PREFIX));
}

static uint64_t highest_sequence(const struct file_names *files)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < files->count; i++)
        if (is_descriptor(files->names[i]))
            highest = MAX(highest, strtoul(files->names[i] + strlen(DESCRIPTOR_PREFIX), NULL, 10));
    return highest;
}

static bool write_descriptor(struct file_work *work, const Pb__TableSchema *descriptor)
{
    const char *directory =
        descriptors_path(work, table_name_of_message(descriptor->table_name, &work->arena));
    struct file_names former;
    if (!file_system_make_path(work->fs, directory, work->error) ||
        !work_list(work, directory, &former))
        return false;
    const struct span content = protobuf_pack_with_magic(&descriptor->base, &work->arena);
    const char *name = arena_format(&work->arena, DESCRIPTOR_PREFIX "%010" PRIu64 ".%zu",
                                    highest_sequence(&former) + 1, content.len);
    bool is_written =
        file_system_replace(work->fs, work_join(work, directory, name), content, work->error);
    for (size_t i = 0; is_written && i < former.count; i++)
        is_written = file_system_delete_tree(work->fs, work_join(work, directory, former.names[i]),
                                             work->error);
    return is_written;
}

bool root_directory_write_descriptor(const struct root_directory *root,
                                     const Pb__TableSchema *descriptor, struct error *error)
{
    struct file_work work = work_at(root, error);
    return work_end(&work, write_descriptor(&work, descriptor));
}

bool root_directory_descriptor_sequence(const struct root_directory *root, struct span table,
                                        uint64_t *sequence, struct error *error)
{
    struct file_work work = work_at(root, error);
    struct file_names files;
    const bool is_listed = work_list(&work, descriptors_path(&work, table), &files);
    *sequence = is_listed ? highest_sequence(&files) : 0;
    return work_end(&work, is_listed);
}

bool root_directory_has_descriptor(const struct root_directory *root, struct span table,
                                   bool *exists, struct error *error)
{
    struct file_work work = work_at(root, error);
    struct file_names files;
    const bool is_listed = file_system_list_if_present(root->fs, descriptors_path(&work, table),
                                                       &work.arena, &files, error);
    *exists = false;
    for (size_t i = 0; is_listed && i < files.count; i++)
        *exists = *exists || is_descriptor(files.names[i]);
    return work_end(&work, is_listed);
}

static bool write_table(struct file_work *work, const Pb__TableSchema *descriptor,
                        const struct region_info *regions, size_t region_count)
{
    const char *directory = table_path(work, regions[0].table);
    if (!file_system_make_path(work->fs, directory, work->error))
        return false;
    for (size_t i = 0; i < region_count; i++)
        if (!write_region(work, directory, &regions[i]))
            return false;
    return work_sync(work, directory) && write_descriptor(work, descriptor);
}

bool root_directory_write_table(const struct root_directory *root,
                                const Pb__TableSchema *descriptor,
                                const struct region_info *regions, size_t region_count,
                                struct error *error)
{
    struct file_work work = work_at(root, error);
    return work_end(&work, write_table(&work, descriptor, regions, region_count));
}

bool root_directory_write_region(const struct root_directory *root, const char *table_directory,
                                 const struct region_info *region, struct error *error)
{
    struct file_work work = work_at(root, error);
    return work_end(&work, write_region(&work, table_directory, region) &&
                               work_sync(&work, table_directory));
}

/* Sequence numbers have ten digits, so the names sort as the numbers do. */
static int newest_first(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

static Pb__TableSchema *read_descriptor(struct file_work *work, struct span table,
                                        struct arena *arena)
{
    const char *directory = descriptors_path(work, table);
    struct file_names files;
    if (!work_list(work, directory, &files))
        return NULL;
    if (files.count > 1)
        qsort(files.names, files.count, sizeof files.names[0], newest_first);

    for (size_t i = 0; i < files.count; i++) {
        if (!is_descriptor(files.names[i]))
            continue;
        struct span content;
        if (!file_system_read_whole(work->fs, work_join(work, directory, files.names[i]),
                                    PROTOBUF_MAGIC.len + DESCRIPTOR_BYTES_MAX, &work->arena,
                                    &content, work->error))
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
    error_format(work->error, ERROR_IO, "%s holds no intact table descriptor", directory);
    return NULL;
}

/* A master that alters the table may replace the file between the listing and the reading. */
Pb__TableSchema *root_directory_read_descriptor(const struct root_directory *root,
                                                struct span table, struct arena *arena,
                                                struct error *error)
{
    struct error failure;
    struct file_work work = work_at(root, &failure);
    Pb__TableSchema *descriptor = read_descriptor(&work, table, arena);
    if (descriptor == NULL) {
        work.error = error;
        descriptor = read_descriptor(&work, table, arena);
    }
    arena_release(&work.arena);
    return descriptor;
}
