#include "regionstore/upkeep/recovered_edits.h"

#include <stdlib.h>

#include "regionstore/files/file_work.h"
#include "regionstore/wal/wal_replay.h"

static int compare_files(const void *left, const void *right)
{
    const uint64_t a = ((const struct edits_file *)left)->last_sequence_id;
    const uint64_t b = ((const struct edits_file *)right)->last_sequence_id;
    return (a > b) - (a < b);
}

bool recovered_edits_find(struct kept_region *kept, struct error *error)
{
    struct file_system *fs = kept->directory.fs;
    struct arena arena = { 0 };
    const char *directory = arena_format(&arena, "%s/" EDITS_DIRECTORY,
                                         region_directory_path(&kept->directory, &arena));
    struct file_names files;
    bool is_well = file_system_list_if_present(fs, directory, &arena, &files, error);
    kept->edits_files = ARENA_NEW(&kept->region->names, struct edits_file, files.count);
    for (size_t i = 0; is_well && i < files.count; i++) {
        /* A finished file is named by its last sequence id alone. */
        const char *name = files.names[i];
        if (name[strspn(name, "0123456789")] != '\0')
            continue;
        const char *path = arena_format(&kept->region->names, "%s/%s", directory, name);
        kept->edits_files[kept->edits_file_count++] =
            (struct edits_file){ path, strtoull(name, NULL, 10) };
        is_well = wal_replay_file(&(struct wal_replay_options){ .file_system = fs }, path, error);
    }
    qsort(kept->edits_files, kept->edits_file_count, sizeof *kept->edits_files, compare_files);
    arena_release(&arena);
    return is_well;
}

bool recovered_edits_delete(struct kept_region *kept, struct error *error)
{
    for (; kept->replayed_edits_file_count > 0; kept->replayed_edits_file_count--) {
        if (!file_system_delete_tree(kept->directory.fs, kept->edits_files->path, error))
            return false;
        kept->edits_files++;
        kept->edits_file_count--;
    }
    return true;
}
