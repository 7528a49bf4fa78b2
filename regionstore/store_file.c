#include "regionstore/store_file.h"

#include <stdlib.h>

struct store_file *store_file_create(struct hfile *hfile, const char *name, uint16_t family)
{
    struct store_file *file = memory_alloc(1, sizeof *file);
    file->hfile = hfile;
    file->name = arena_format(&file->arena, "%s", name);
    file->family = family;
    file->max_sequence_id = hfile_info(hfile)->origin.max_sequence_id;
    atomic_init(&file->references, 1);
    return file;
}

void store_file_release(struct store_file *file)
{
    if (atomic_fetch_sub(&file->references, 1) > 1)
        return;
    hfile_close(file->hfile);
    arena_release(&file->arena);
    free(file);
}

static int ascending(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Without the 1 that a reference to a top half adds. */
static uint64_t own_sequence_id(const struct store_file *file)
{
    return file->bulk_sequence_id != 0 ? file->bulk_sequence_id
                                       : hfile_info(file->hfile)->origin.max_sequence_id;
}

static int compare_files(const void *left, const void *right)
{
    const struct store_file *a = *(struct store_file *const *)left;
    const struct store_file *b = *(struct store_file *const *)right;
    int order = ascending(a->family, b->family);
    if (order == 0)
        order = ascending(b->max_sequence_id, a->max_sequence_id);
    if (order == 0)
        order = ascending(own_sequence_id(b), own_sequence_id(a));
    /* HBase takes the larger file for the older. */
    if (order == 0)
        order = ascending(hfile_info(a->hfile)->bytes, hfile_info(b->hfile)->bytes);
    return order != 0 ? order : strcmp(b->name, a->name);
}

void store_files_sort(struct store_file **files, size_t count)
{
    if (count > 1)
        qsort(files, count, sizeof(struct store_file *), compare_files);
}

void store_files_add(struct store_files *files, struct store_file *file)
{
    files->files = memory_resize(files->files, files->count + 1, sizeof(struct store_file *));
    files->files[files->count++] = file;
}

void store_files_release(struct store_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        store_file_release(files->files[i]);
    free(files->files);
    *files = (struct store_files){ 0 };
}
