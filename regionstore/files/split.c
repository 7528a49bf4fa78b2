#include "regionstore/files/split.h"

#include <limits.h>

#include "regionstore/files/archiving.h"
#include "regionstore/files/reference.h"
#include "regionstore/files/saved_stamps.h"

static uint64_t bytes_of(const struct store_file *file)
{
    return hfile_info(file->hfile)->bytes;
}

bool best_split_row(struct store_file *const *files, size_t count, struct arena *arena,
                    struct span *row, struct error *error)
{
    *row = SPAN_LITERAL("");
    uint64_t family_bytes[FAMILIES_MAX] = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (files[i]->is_borrowed)
            return true;
        family_bytes[files[i]->family] += bytes_of(files[i]);
    }
    const struct store_file *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct store_file *file = files[i];
        if (best == NULL || family_bytes[file->family] > family_bytes[best->family] ||
            (file->family == best->family && bytes_of(file) > bytes_of(best)))
            best = file;
    }
    if (best == NULL || hfile_info(best->hfile)->cell_count == 0)
        return true;

    const struct hfile_info *info = hfile_info(best->hfile);
    struct span middle;
    if (!hfile_middle_row(best->hfile, arena, &middle, error))
        return false;
    if (span_compare(middle, info->first_row) > 0 && span_compare(middle, info->last_row) < 0)
        *row = middle;
    return true;
}

static bool check_no_recovered_edits(struct file_work *work, const struct region_directory *parent)
{
    const char *folder = work_region_path(work, parent, EDITS_DIRECTORY);
    struct file_names names;
    if (!work_list(work, folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct span rest = span_of_text(names.names[i]);
        uint64_t sequence_id;
        if (take_sequence_id(&rest, &sequence_id) && rest.len == 0)
            return error_set(work->error, ERROR_DO_NOT_RETRY, "%s/%s has yet to be replayed",
                             folder, names.names[i]);
    }
    return true;
}

/* Raises *floor above the parent's ids, as a reference to a top half raises a file's. */
static bool load_parent(struct file_work *work, const struct region_directory *parent,
                        int64_t now_ms, struct store_files *files, uint64_t *floor)
{
    uint64_t highest;
    if (!check_no_recovered_edits(work, parent) ||
        !region_directory_tidy(parent, now_ms, work->error) ||
        !region_directory_read_floor(parent, &highest, work->error) ||
        !region_directory_load(parent, files, work->error))
        return false;
    for (size_t i = 0; i < files->count; i++) {
        struct file_name name;
        if (file_name_parse(files->files[i]->name, &name) && file_name_is_reference(&name))
            return error_set(work->error, ERROR_DO_NOT_RETRY,
                             "region %s must be compacted first: it has the reference %s",
                             (const char *)parent->info->encoded_name.ptr, files->files[i]->name);
        highest = MAX(highest, files->files[i]->max_sequence_id);
    }
    *floor = MAX(*floor, highest + 1);
    return true;
}

static struct region_directory sibling(const struct region_directory *parent,
                                       const struct region_info *info)
{
    return (struct region_directory){
        .fs = parent->fs, .root = parent->root, .info = info, .schema = parent->schema
    };
}

static bool make_afresh(struct file_work *work, const struct region_directory *child)
{
    const char *path = region_directory_path(child, &work->arena);
    return file_system_delete_tree(work->fs, path, work->error) &&
           work_make_path(work, table_directory_path(work->root, child->info->table, &work->arena),
                          path);
}

static bool finish_heir(const struct region_directory *parents, size_t parent_count,
                        const struct region_directory *heir, uint64_t floor, struct error *error)
{
    return saved_stamps_pass_on(parents, parent_count, heir, error) &&
           region_directory_write_floor(heir, floor, error);
}

static bool add_reference(struct file_work *work, const struct region_directory *parent,
                          const struct store_file *file, const struct region_directory *child,
                          struct reference reference)
{
    const struct span region = parent->info->encoded_name;
    const char *name =
        arena_format(&work->arena, "%s.%.*s", file->name, (int)region.len, region.ptr);
    return work_add_to_family(work, child, file->family, name,
                              reference_encode(reference, &work->arena));
}

/*
 * A link is passed on as it is, so that none leads to another. Where a table's name is too long
 * for a link's, a reference to the half that has all the rows does as well.
 */
static bool add_link(struct file_work *work, const struct region_directory *parent,
                     const struct store_file *file, const struct region_directory *child,
                     struct reference half)
{
    const char *name = file->is_borrowed || file->is_cloned
                           ? file->name
                           : file_name_of_link(parent->info->table, parent->info->encoded_name,
                                               span_of_text(file->name), &work->arena);
    if (strlen(name) > NAME_MAX)
        return add_reference(work, parent, file, child, half);
    struct file_name link;
    if (!file_name_parse(name, &link))
        return error_set(work->error, ERROR_DO_NOT_RETRY, "%s cannot be the name of a link", name);
    return work_add_to_family(work, child, file->family, name, SPAN_LITERAL("")) &&
           add_back_reference(work, child, file->family, &link);
}

static bool share_file(struct file_work *work, const struct region_directory *parent,
                       const struct store_file *file, const struct region_directory *lower,
                       const struct region_directory *upper)
{
    const struct hfile_info *info = hfile_info(file->hfile);
    const struct span row = upper->info->start_key;
    const struct reference bottom = { row, false };
    const struct reference top = { row, true };
    if (info->cell_count == 0)
        return true;
    if (span_compare(info->last_row, row) < 0)
        return add_link(work, parent, file, lower, bottom);
    if (span_compare(info->first_row, row) >= 0)
        return add_link(work, parent, file, upper, top);
    return add_reference(work, parent, file, lower, bottom) &&
           add_reference(work, parent, file, upper, top);
}

bool split_region_files(const struct region_directory *parent, const struct region_info *lower,
                        const struct region_info *upper, int64_t now_ms, struct error *error)
{
    struct file_work work = work_in(parent, error);
    const struct region_directory lower_directory = sibling(parent, lower);
    const struct region_directory upper_directory = sibling(parent, upper);
    struct store_files files = { 0 };
    uint64_t floor = 0;
    bool is_written = load_parent(&work, parent, now_ms, &files, &floor) &&
                      make_afresh(&work, &lower_directory) && make_afresh(&work, &upper_directory);
    for (size_t i = 0; is_written && i < files.count; i++)
        is_written = share_file(&work, parent, files.files[i], &lower_directory, &upper_directory);
    store_files_release(&files);
    return work_end(&work, is_written && finish_heir(parent, 1, &lower_directory, floor, error) &&
                               finish_heir(parent, 1, &upper_directory, floor, error));
}

/* As in HBase, a merged region refers to the top "half" that starts where the parent does. */
static bool adopt_parent(struct file_work *work, const struct region_directory *parent,
                         const struct region_directory *merged, int64_t now_ms, uint64_t *floor)
{
    const struct reference whole = { parent->info->start_key, true };
    struct store_files files = { 0 };
    bool is_written = load_parent(work, parent, now_ms, &files, floor);
    for (size_t i = 0; is_written && i < files.count; i++)
        is_written = hfile_info(files.files[i]->hfile)->cell_count == 0 ||
                     add_reference(work, parent, files.files[i], merged, whole);
    store_files_release(&files);
    return is_written;
}

bool merge_region_files(const struct region_directory *parents, size_t parent_count,
                        const struct region_info *merged, int64_t now_ms, struct error *error)
{
    struct file_work work = work_in(&parents[0], error);
    const struct region_directory directory = sibling(&parents[0], merged);
    uint64_t floor = 0;
    bool is_written = make_afresh(&work, &directory);
    for (size_t i = 0; is_written && i < parent_count; i++)
        is_written = adopt_parent(&work, &parents[i], &directory, now_ms, &floor);
    return work_end(&work,
                    is_written && finish_heir(parents, parent_count, &directory, floor, error));
}
