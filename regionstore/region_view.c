#include "regionstore/region_view.h"

#include <stdlib.h>

#include "regionstore/store_file.h"

static bool is_among(const struct store_file *file, struct file_run run)
{
    for (size_t i = 0; i < run.count; i++)
        if (run.files[i] == file)
            return true;
    return false;
}

struct region_view *region_view_derive(const struct region_view *base, struct file_run added,
                                       struct file_run removed)
{
    struct region_view *view =
        memory_alloc(1, sizeof *view + (base->file_count + added.count) * sizeof *view->files);
    view->active = base->active;
    view->frozen = base->frozen;
    for (size_t i = 0; i < base->file_count; i++)
        if (!is_among(base->files[i], removed))
            view->files[view->file_count++] = base->files[i];
    for (size_t i = 0; i < added.count; i++)
        view->files[view->file_count++] = added.files[i];
    for (size_t i = 0; i < view->file_count; i++)
        store_file_retain(view->files[i]);
    store_files_sort(view->files, view->file_count);
    return view;
}

struct file_run region_view_family(struct region_view *view, uint16_t family)
{
    struct file_run run = { view->files, 0 };
    for (size_t i = 0; i < view->file_count; i++) {
        run.files += view->files[i]->family < family;
        run.count += view->files[i]->family == family;
    }
    return run;
}

void region_view_destroy(struct region_view *view)
{
    for (size_t i = 0; i < view->file_count; i++)
        store_file_release(view->files[i]);
    free(view);
}
