#include "regionstore/files/region_directory.h"

#include <inttypes.h>

#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"
#include "regionstore/name_messages.h"

const char *table_directory_path(const char *root, struct span table, struct arena *arena)
{
    const struct span namespace = table_namespace(table);
    const struct span qualifier = table_qualifier(table);
    return arena_format(arena, "%s/data/%.*s/%.*s", root, (int)namespace.len, namespace.ptr,
                        (int)qualifier.len, qualifier.ptr);
}

const char *region_directory_path(const struct region_directory *directory, struct arena *arena)
{
    const struct region_info *info = directory->info;
    return arena_format(arena, "%s/%.*s", table_directory_path(directory->root, info->table, arena),
                        (int)info->encoded_name.len, info->encoded_name.ptr);
}

const char *region_family_path(const struct region_directory *directory, uint16_t family,
                               struct arena *arena)
{
    const struct span name = family_name(&directory->schema->families[family]);
    return arena_format(arena, "%s/%.*s", region_directory_path(directory, arena), (int)name.len,
                        name.ptr);
}

static bool parse_floor(const char *name, uint64_t *sequence_id)
{
    struct span rest = span_of_text(name);
    return take_sequence_id(&rest, sequence_id) && span_equal(rest, SPAN_LITERAL(".seqid"));
}

static uint64_t highest_floor(const struct file_names *names)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < names->count; i++) {
        uint64_t sequence_id;
        if (parse_floor(names->names[i], &sequence_id))
            highest = MAX(highest, sequence_id);
    }
    return highest;
}

bool region_directory_read_floor(const struct region_directory *directory, uint64_t *sequence_id,
                                 struct error *error)
{
    struct file_work work = work_in(directory, error);
    struct file_names names;
    if (!work_list(&work, work_region_path(&work, directory, EDITS_DIRECTORY), &names))
        return work_end(&work, false);
    *sequence_id = highest_floor(&names);
    return work_end(&work, true);
}

static bool write_floor(struct file_work *work, const struct region_directory *directory,
                        uint64_t sequence_id)
{
    const char *path = work_region_path(work, directory, EDITS_DIRECTORY);
    struct file_names names;
    if (!work_make_path(work, region_directory_path(directory, &work->arena), path) ||
        !work_list(work, path, &names))
        return false;
    sequence_id = MAX(sequence_id, highest_floor(&names));
    const char *floor = arena_format(&work->arena, "%s/%" PRIu64 ".seqid", path, sequence_id);
    if (!work_create(work, floor, SPAN_LITERAL("")) || !work_sync(work, path))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        uint64_t former;
        if (parse_floor(names.names[i], &former) && former < sequence_id &&
            !work->fs->remove(work->fs, work_join(work, path, names.names[i]), work->error))
            return false;
    }
    return true;
}

bool region_directory_write_floor(const struct region_directory *directory, uint64_t sequence_id,
                                  struct error *error)
{
    struct file_work work = work_in(directory, error);
    return work_end(&work, write_floor(&work, directory, sequence_id));
}

bool region_directory_refers_to(const struct region_directory *directory,
                                struct span parent_encoded_name, bool *refers, struct error *error)
{
    struct file_work work = work_in(directory, error);
    *refers = false;
    for (uint16_t family = 0; family < directory->schema->family_count; family++) {
        struct file_names names;
        if (!work_list(&work, region_family_path(directory, family, &work.arena), &names))
            return work_end(&work, false);
        for (size_t i = 0; i < names.count; i++) {
            struct file_name name;
            *refers |= file_name_parse(names.names[i], &name) &&
                       (span_equal(name.parent_region, parent_encoded_name) ||
                        span_equal(name.linked_region, parent_encoded_name));
        }
    }
    return work_end(&work, true);
}
