#include "regionstore/files/clone.h"

#include "base/printable.h"
#include "regionstore/files/archiving.h"
#include "regionstore/files/loading.h"
#include "regionstore/files/saved_stamps.h"
#include "regionstore/name_messages.h"

struct cloning {
    struct file_work work;
    struct region_info source;
    const struct region_directory *region;
    struct region_directory holder;
    bool only_checks;
};

bool clone_needs_holder(const Pb__SnapshotRegionManifest *source)
{
    for (size_t i = 0; i < source->n_family_files; i++)
        for (size_t j = 0; j < source->family_files[i]->n_store_files; j++)
            if (source->family_files[i]->store_files[j]->reference != NULL)
                return true;
    return false;
}

static bool refuse(struct cloning *cloning, const char *file, const char *fault)
{
    return error_set(cloning->work.error, ERROR_SNAPSHOT_CORRUPTED,
                     "The snapshot's file %s, of region %s, %s", printable(span_of_text(file)).text,
                     cloning->source.encoded_name.ptr, fault);
}

/* In this order, the search cannot miss a file that is being archived. */
static bool check_target(struct cloning *cloning, const char *path,
                         const Pb__SnapshotRegionManifest__StoreFile *file)
{
    struct file_work *work = &cloning->work;
    struct file_status status;
    if (!work_stat(work, path, &status) ||
        (status.kind == FILE_ABSENT &&
         !work_stat(work, work_mirror_path(work, ARCHIVE_DIRECTORY, path), &status)))
        return false;
    if (status.kind != FILE_REGULAR)
        return refuse(cloning, file->name, "is in neither data/ nor archive/");
    return !file->has_file_size || file->file_size == status.bytes ||
           refuse(cloning, file->name, "does not have the length that the manifest gives");
}

/* A link is passed on as it is, so that none leads to another. */
static const char *link_name(struct cloning *cloning, const struct file_name *name)
{
    struct arena *arena = &cloning->work.arena;
    if (file_name_is_link(name))
        return file_name_of_link(name->linked_table, name->linked_region, name->hfile, arena);
    return file_name_of_link(cloning->source.table,
                             file_name_is_reference(name) ? name->parent_region
                                                          : cloning->source.encoded_name,
                             name->hfile, arena);
}

static bool clone_file(struct cloning *cloning, uint16_t family,
                       const Pb__SnapshotRegionManifest__StoreFile *file)
{
    struct file_work *work = &cloning->work;
    struct file_name parts;
    if (!file_name_parse(file->name, &parts) ||
        file_name_is_reference(&parts) != (file->reference != NULL))
        return refuse(cloning, file->name, "is no store file");
    const char *name = link_name(cloning, &parts);
    struct file_name link;
    if (!file_name_parse(name, &link))
        return refuse(cloning, file->name, "cannot be linked to");

    const struct region_directory *home =
        file->reference == NULL ? cloning->region : &cloning->holder;
    if (!check_target(cloning, borrowed_path(work, home, family, &link), file))
        return false;
    if (cloning->only_checks)
        return true;
    if (!work_add_to_family(work, home, family, name, SPAN_LITERAL("")) ||
        !add_back_reference(work, home, family, &link))
        return false;
    return file->reference == NULL ||
           work_add_to_family(
               work, cloning->region, family,
               arena_format(&work->arena, "%s.%s", name, home->info->encoded_name.ptr),
               protobuf_pack_with_magic(&file->reference->base, &work->arena));
}

static bool clone_family(struct cloning *cloning,
                         const Pb__SnapshotRegionManifest__FamilyFiles *files)
{
    const int family =
        table_schema_find_family(cloning->region->schema, span_of_binary(files->family_name));
    for (size_t i = 0; i < files->n_store_files; i++) {
        if (family < 0)
            return refuse(cloning, files->store_files[i]->name, "is of an unknown family");
        if (!clone_file(cloning, (uint16_t)family, files->store_files[i]))
            return false;
    }
    return true;
}

static bool clone_families(struct cloning *cloning, const Pb__SnapshotRegionManifest *source)
{
    cloning->source = region_info_of_message(source->region_info, &cloning->work.arena);
    bool is_cloned = true;
    for (size_t i = 0; is_cloned && i < source->n_family_files; i++)
        is_cloned = clone_family(cloning, source->family_files[i]);
    return work_end(&cloning->work, is_cloned);
}

bool clone_region_files(const Pb__SnapshotRegionManifest *source,
                        const struct region_directory *region, const struct region_info *holder,
                        struct error *error)
{
    struct cloning cloning = {
        .work = work_in(region, error),
        .region = region,
        .holder = { .fs = region->fs,
                    .root = region->root,
                    .info = holder,
                    .schema = region->schema },
    };
    return saved_stamps_write(region, span_of_binary(source->dorsal_row_stamps), error) &&
           clone_families(&cloning, source);
}

bool clone_check_files(const Pb__SnapshotRegionManifest *source,
                       const struct region_directory *region, struct error *error)
{
    struct cloning cloning = { .work = work_in(region, error),
                               .region = region,
                               .holder = { .info = region->info, .schema = region->schema },
                               .only_checks = true };
    return clone_families(&cloning, source);
}
