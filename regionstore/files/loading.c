/* Finds out which of a region's files count, opens them, and clears the others away. */
#include "regionstore/files/loading.h"

#include "regionstore/files/archiving.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/reference.h"

#define REFERENCE_BYTES_MAX (ROW_BYTES_MAX + KIB)

/* A file only ever moves on to a later one of these places, so the search cannot miss it. */
static struct hfile *open_borrowed(struct file_work *work, const char *path, const char *borrower)
{
    const char *places[] = { path, work_mirror_path(work, DRAFTS_DIRECTORY, path),
                             work_mirror_path(work, ARCHIVE_DIRECTORY, path) };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct error failure;
        struct hfile *hfile = hfile_open(work->fs, places[i], &failure);
        bool exists;
        if (hfile != NULL || !work_exists(work, places[i], &exists))
            return hfile;
        if (exists) {
            *work->error = failure;
            return NULL;
        }
    }
    error_format(work->error, ERROR_DO_NOT_RETRY, "%s stands for a file that is missing: %s",
                 borrower, path);
    return NULL;
}

const char *borrowed_path(struct file_work *work, const struct region_directory *directory,
                          uint16_t family, const struct file_name *name)
{
    const bool is_link = file_name_is_link(name);
    const struct span table =
        is_link ? table_name_unescape(name->linked_table, &work->arena) : directory->info->table;
    const char *path = table_directory_path(work->root, table, &work->arena);
    path = work_join_span(work, path, is_link ? name->linked_region : name->parent_region);
    path = work_join_span(work, path, family_name(&directory->schema->families[family]));
    return work_join_span(work, path, name->hfile);
}

static bool read_reference(struct file_work *work, const char *path, struct reference *reference)
{
    struct span content;
    return file_system_read_whole(work->fs, path, REFERENCE_BYTES_MAX, &work->arena, &content,
                                  work->error) &&
           (reference_decode(content, &work->arena, reference) ||
            error_set(work->error, ERROR_DO_NOT_RETRY, "the reference %s is damaged", path));
}

struct store_file *open_store_file(struct file_work *work, const struct region_directory *directory,
                                   uint16_t family, const char *folder, const char *name)
{
    const char *path = work_join(work, folder, name);
    struct file_name parts;
    struct reference reference = { 0 };
    if (!file_name_parse(name, &parts)) {
        error_format(work->error, ERROR_DO_NOT_RETRY, "%s does not have the name of a store file",
                     path);
        return NULL;
    }
    if (file_name_is_reference(&parts) && !read_reference(work, path, &reference))
        return NULL;
    const bool is_borrowed = file_name_is_reference(&parts) || file_name_is_link(&parts);
    struct hfile *hfile =
        is_borrowed ? open_borrowed(work, borrowed_path(work, directory, family, &parts), path)
                    : hfile_open(work->fs, path, work->error);
    if (hfile == NULL)
        return NULL;

    struct store_file *file = store_file_create(hfile, name, family);
    file->is_cloned =
        is_borrowed && !file_name_is_reference(&parts) &&
        !span_equal(table_name_unescape(parts.linked_table, &work->arena), directory->info->table);
    file->is_borrowed = is_borrowed && !file->is_cloned;
    if (parts.is_bulk_loaded)
        file->max_sequence_id = parts.bulk_sequence_id;
    if (parts.is_bulk_loaded || hfile_info(hfile)->was_made_for_bulk_load)
        file->bulk_sequence_id = file->max_sequence_id;
    if (reference.is_top) {
        file->start_row = arena_copy(&file->arena, reference.row);
        file->max_sequence_id++;
    } else {
        file->end_row = arena_copy(&file->arena, reference.row);
    }
    return file;
}

struct file_names replaced_names(const struct store_file *file, struct arena *arena)
{
    /* What these kinds have recorded is about some other directory. */
    if (file->is_borrowed || file->is_cloned || file->bulk_sequence_id != 0)
        return (struct file_names){ 0 };
    const struct hfile_origin *origin = &hfile_info(file->hfile)->origin;
    struct file_names names = { .names = ARENA_NEW(arena, const char *, origin->replaced_count) };
    for (size_t i = 0; i < origin->replaced_count; i++) {
        const char *name = origin->replaced_names[i];
        struct file_name parts;
        if (file_name_parse(name, &parts) && strcmp(name, file->name) != 0)
            names.names[names.count++] = arena_format(arena, "%s", name);
    }
    return names;
}

/* A name that may be a store file's. If it is not empty, it has a file or a failure. */
struct entry {
    const char *name;
    struct store_file *file;
    const struct error *failure;
    struct entry *next;
};

struct survey {
    struct file_work *work;
    const struct region_directory *directory;
    uint16_t family;
    struct entry *entries;
    struct name_set replaced;
};

static bool refuse(struct file_work *work, const char *path, const char *feature)
{
    return error_set(work->error, ERROR_DO_NOT_RETRY,
                     "cannot use %s: %s is not implemented in Dorsal", path, feature);
}

static bool check_no_recovered_hfiles(struct file_work *work, const char *folder)
{
    const char *path = work_join(work, folder, "recovered.hfiles");
    struct file_names names;
    return work_list(work, path, &names) &&
           (names.count == 0 || refuse(work, path, "hbase.wal.split.to.hfile"));
}

static void add_entry(struct survey *survey, const char *folder, const char *name, uint64_t bytes)
{
    struct file_work *work = survey->work;
    struct entry *entry = ARENA_NEW(&work->arena, struct entry, 1);
    *entry = (struct entry){ .name = name, .next = survey->entries };
    survey->entries = entry;

    struct file_name parts;
    const bool is_bare_link = file_name_parse(name, &parts) && file_name_is_link(&parts) &&
                              !file_name_is_reference(&parts);
    if (bytes == 0 && !is_bare_link)
        return;

    /* A failure counts only if the file turns out not to have been replaced. */
    struct error failure;
    struct file_work attempt = work_in(survey->directory, &failure);
    entry->file = open_store_file(&attempt, survey->directory, survey->family, folder, name);
    if (!work_end(&attempt, entry->file != NULL)) {
        entry->failure = error_keep(&failure, &work->arena);
        return;
    }
    const struct file_names replaced = replaced_names(entry->file, &work->arena);
    for (size_t i = 0; i < replaced.count; i++)
        name_set_add(&survey->replaced, replaced.names[i], &work->arena);
}

/* Passes over the names that the family's own directory, home, has too. */
static bool survey_folder(struct survey *survey, const char *folder, const char *home)
{
    struct file_work *work = survey->work;
    struct file_names names;
    if (!work_list(work, folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.names[i];
        const char *path = work_join(work, folder, name);
        if (strcmp(name, ".filelist") == 0)
            return refuse(work, path, "the FILE store file tracker");
        struct file_status status;
        bool is_at_home = false;
        if (!work_stat(work, path, &status) ||
            (home != NULL && !work_exists(work, work_join(work, home, name), &is_at_home)))
            return false;
        if (name[0] != '.' && status.kind == FILE_REGULAR && !is_at_home)
            add_entry(survey, folder, name, status.bytes);
    }
    return true;
}

/* Gives whole paths. */
static bool list_committed_batches(struct file_work *work, const struct region_directory *directory,
                                   struct file_names *batches)
{
    const char *drafts = work_region_path(work, directory, DRAFTS_DIRECTORY);
    struct file_names names;
    if (!work_list(work, drafts, &names))
        return false;
    *batches = (struct file_names){ .names = names.names };
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(strchrnul(names.names[i], '.'), COMMITTED_BATCH_SUFFIX) == 0)
            batches->names[batches->count++] = work_join(work, drafts, names.names[i]);
    return true;
}

static bool survey_family(struct survey *survey, const struct file_names *batches)
{
    struct file_work *work = survey->work;
    const struct span name = family_name(&survey->directory->schema->families[survey->family]);
    const char *home = region_family_path(survey->directory, survey->family, &work->arena);
    if (!check_no_recovered_hfiles(work, home) || !survey_folder(survey, home, NULL))
        return false;
    for (size_t i = 0; i < batches->count; i++)
        if (!survey_folder(survey, work_join_span(work, batches->names[i], name), home))
            return false;
    return true;
}

/* Adds to the files that count, and to the names of those that do not. */
static bool load_family(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, const struct file_names *batches,
                        struct store_files *files, struct name_set *left_out)
{
    struct survey survey = { .work = work, .directory = directory, .family = family };
    bool is_loaded = survey_family(&survey, batches);
    name_set_sort(&survey.replaced);
    for (const struct entry *entry = survey.entries; entry != NULL; entry = entry->next) {
        const bool is_empty = entry->file == NULL && entry->failure == NULL;
        if (is_empty || name_set_has(&survey.replaced, entry->name)) {
            name_set_add(left_out, entry->name, &work->arena);
            if (entry->file != NULL)
                store_file_release(entry->file);
        } else if (entry->file != NULL) {
            store_files_add(files, entry->file);
        } else if (is_loaded) {
            *work->error = *entry->failure;
            is_loaded = false;
        }
    }
    return is_loaded;
}

bool region_directory_load(const struct region_directory *directory, struct store_files *files,
                           struct error *error)
{
    struct file_work work = work_in(directory, error);
    struct file_names batches;
    struct name_set left_out = { 0 };
    *files = (struct store_files){ 0 };
    bool is_loaded = list_committed_batches(&work, directory, &batches);
    for (uint16_t family = 0; is_loaded && family < directory->schema->family_count; family++)
        is_loaded = load_family(&work, directory, family, &batches, files, &left_out);
    if (!is_loaded)
        store_files_release(files);
    store_files_sort(files->files, files->count);
    return work_end(&work, is_loaded);
}

bool complete_batch(struct file_work *work, const struct region_directory *directory,
                    const char *batch_path)
{
    const char *region_path = region_directory_path(directory, &work->arena);
    struct file_names families;
    /* No file may leave the batch while a power loss could still undo its commit. */
    if (!work_sync(work, work_join(work, region_path, DRAFTS_DIRECTORY)) ||
        !work_list(work, batch_path, &families))
        return false;
    for (size_t i = 0; i < families.count; i++) {
        const char *from = work_join(work, batch_path, families.names[i]);
        const char *to = work_join(work, region_path, families.names[i]);
        struct file_names files;
        if (!work_list(work, from, &files) || !work_make_path(work, region_path, to))
            return false;
        for (size_t j = 0; j < files.count; j++)
            if (!work_rename(work, work_join(work, from, files.names[j]),
                             work_join(work, to, files.names[j])))
                return false;
        if (!work_sync(work, to))
            return false;
    }
    return file_system_delete_tree(work->fs, batch_path, work->error);
}

static bool tidy_family(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, int64_t now_ms)
{
    const char *path = region_family_path(directory, family, &work->arena);
    bool exists;
    if (!work_exists(work, path, &exists))
        return false;
    if (!exists)
        return true;
    struct store_files files = { 0 };
    struct name_set left_out = { 0 };
    const bool is_loaded =
        load_family(work, directory, family, &(struct file_names){ 0 }, &files, &left_out);
    store_files_release(&files);
    /* A process that was killed may have left files that we rely on, and never synced them. */
    return is_loaded && work_sync(work, path) &&
           archive_names(work, path, (struct file_names){ left_out.names, left_out.count }, now_ms);
}

static bool tidy(struct file_work *work, const struct region_directory *directory, int64_t now_ms)
{
    const char *path = region_directory_path(directory, &work->arena);
    struct file_names batches;
    if (!work_make_path(work, work->root, path) || !work_sync(work, path) ||
        !list_committed_batches(work, directory, &batches))
        return false;
    for (size_t i = 0; i < batches.count; i++)
        if (!complete_batch(work, directory, batches.names[i]))
            return false;
    if (!file_system_delete_tree(work->fs, work_join(work, path, DRAFTS_DIRECTORY), work->error))
        return false;
    for (uint16_t family = 0; family < directory->schema->family_count; family++)
        if (!tidy_family(work, directory, family, now_ms))
            return false;
    return true;
}

bool region_directory_tidy(const struct region_directory *directory, int64_t now_ms,
                           struct error *error)
{
    struct file_work work = work_in(directory, error);
    return work_end(&work, tidy(&work, directory, now_ms));
}
