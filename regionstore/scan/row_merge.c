#include "regionstore/scan/row_merge.h"

#include "base/block_pool.h"
#include "regionstore/row_key.h"

#define MEMSTORES_MAX 2

static const struct family_selection *selection_of(const struct query *query, uint16_t family)
{
    static const struct family_selection everything = { .is_selected = true };
    return query->families == NULL ? &everything : &query->families[family];
}

void row_merge_open(struct row_merge *merge, const struct region *region, const struct query *query,
                    struct block_source *blocks)
{
    const struct region_view *view = region_current_view(region);
    const size_t count_max = MEMSTORES_MAX + view->file_count;
    merge->query = query;
    merge->is_meta = region->info.is_meta;
    merge->allocated_bytes = count_max * (sizeof *merge->sources + sizeof *merge->in_row);
    merge->sources = block_pool_take(&merge->allocated_bytes);
    merge->in_row = (struct cell_source **)(void *)(merge->sources + count_max);

    struct cell_source *source = merge->sources;
    cell_source_of_memstore(source++, view->active, query->is_reversed);
    if (view->frozen != NULL)
        cell_source_of_memstore(source++, view->frozen, query->is_reversed);
    for (size_t i = 0; i < view->file_count; i++)
        if (selection_of(query, view->files[i]->family)->is_selected)
            cell_source_of_file(source++, view->files[i], blocks, query->is_reversed);
    merge->source_count = (size_t)(source - merge->sources);
}

void row_merge_close(struct row_merge *merge)
{
    if (merge->sources != NULL)
        block_pool_release(merge->sources, merge->allocated_bytes);
    merge->sources = NULL;
}

static bool note_miss(struct row_merge *merge, struct cell_source *source)
{
    merge->missed = source;
    return false;
}

static bool has_earlier_cell(const struct cell_source *a, const struct cell_source *b)
{
    return a->family != b->family ? a->family < b->family
                                  : cell_position_compare(&a->position, &b->position) < 0;
}

/* Also drops the sources that have run out of the row. */
static bool choose_next_cell(struct row_merge *merge)
{
    size_t count = 0;
    merge->next = NULL;
    for (size_t i = 0; i < merge->in_row_count; i++) {
        struct cell_source *source = merge->in_row[i];
        if (!source->has_cell)
            continue;
        merge->in_row[count++] = source;
        if (merge->next == NULL || has_earlier_cell(source, merge->next))
            merge->next = source;
    }
    merge->in_row_count = count;
    return true;
}

/* In the direction of the scan. */
static int compare_rows(const struct row_merge *merge, struct span a, struct span b)
{
    return merge->query->is_reversed ? row_compare(merge->is_meta, b, a)
                                     : row_compare(merge->is_meta, a, b);
}

static bool is_past_stop_row(const struct row_merge *merge, struct span row)
{
    const struct query *query = merge->query;
    if (query->stop_row.len == 0)
        return false;
    const int order = compare_rows(merge, row, query->stop_row);
    return order > 0 || (order == 0 && !query->includes_stop_row);
}

static bool choose_next_row(struct row_merge *merge)
{
    merge->in_row_count = 0;
    for (size_t i = 0; i < merge->source_count; i++) {
        struct cell_source *source = &merge->sources[i];
        if (!source->has_row)
            continue;
        const int order =
            merge->in_row_count == 0 ? -1 : compare_rows(merge, source->row, merge->row);
        if (order < 0) {
            merge->in_row_count = 0;
            merge->row = source->row;
        }
        if (order <= 0)
            merge->in_row[merge->in_row_count++] = source;
    }
    merge->has_row = merge->in_row_count > 0 && !is_past_stop_row(merge, merge->row);
    return choose_next_cell(merge);
}

/* A file that lies wholly outside the scan costs no block. */
static bool is_outside_scan(const struct row_merge *merge, const struct cell_source *source,
                            struct span from)
{
    if (source->file == NULL)
        return false;
    const struct hfile_info *info = hfile_info(source->file->hfile);
    const bool is_reversed = merge->query->is_reversed;
    return is_past_stop_row(merge, is_reversed ? info->last_row : info->first_row) ||
           (from.len > 0 &&
            compare_rows(merge, is_reversed ? info->first_row : info->last_row, from) < 0);
}

bool row_merge_seek_row(struct row_merge *merge, struct span row, bool includes_row)
{
    for (size_t i = 0; i < merge->source_count; i++) {
        struct cell_source *source = &merge->sources[i];
        source->has_row = false;
        if (!is_outside_scan(merge, source, row) &&
            !cell_source_seek_row(source, row, includes_row))
            return note_miss(merge, source);
    }
    return choose_next_row(merge);
}

static void enter_row(struct row_merge *merge, struct span row)
{
    merge->has_row = true;
    merge->row = row;
    merge->in_row_count = 0;
}

bool row_merge_seek_place(struct row_merge *merge, const struct row_place *place)
{
    enter_row(merge, place->row);
    for (size_t i = 0; i < merge->source_count; i++) {
        struct cell_source *source = &merge->sources[i];
        source->has_row = false;
        if (is_outside_scan(merge, source, place->row))
            continue;
        if (!cell_source_seek_place(source, place))
            return note_miss(merge, source);
        merge->in_row[merge->in_row_count++] = source;
    }
    return choose_next_cell(merge);
}

static bool ask_file(const struct row_merge *merge, const struct store_file *file, struct span row,
                     struct block_source *blocks, bool *may_hold)
{
    const struct hfile_info *info = hfile_info(file->hfile);
    const struct family_selection *selection = selection_of(merge->query, file->family);
    *may_hold = row_compare(merge->is_meta, row, info->first_row) >= 0 &&
                row_compare(merge->is_meta, row, info->last_row) <= 0;
    return !*may_hold || hfile_may_hold(file->hfile, blocks, row, selection->qualifiers,
                                        selection->qualifier_count, may_hold);
}

bool row_merge_find_place(struct row_merge *merge, const struct row_place *place, uint64_t hash,
                          struct block_source *blocks)
{
    enter_row(merge, place->row);
    for (size_t i = 0; i < merge->source_count; i++) {
        struct cell_source *source = &merge->sources[i];
        bool may_hold = true;
        if (source->file != NULL && !ask_file(merge, source->file, place->row, blocks, &may_hold))
            return note_miss(merge, source);
        if (!may_hold)
            continue;
        if (!cell_source_find_place(source, place, hash))
            return note_miss(merge, source);
        merge->in_row[merge->in_row_count++] = source;
    }
    return choose_next_cell(merge);
}

bool row_merge_next_row(struct row_merge *merge)
{
    for (size_t i = 0; i < merge->source_count; i++)
        if (!cell_source_leave_row(&merge->sources[i], merge->row))
            return note_miss(merge, &merge->sources[i]);
    return choose_next_row(merge);
}

bool row_merge_skip_rows(struct row_merge *merge, struct span row)
{
    for (size_t i = 0; i < merge->source_count; i++) {
        struct cell_source *source = &merge->sources[i];
        if (!cell_source_leave_row(source, merge->row))
            return note_miss(merge, source);
        if (!source->has_row || compare_rows(merge, source->row, row) >= 0)
            continue;
        source->has_row = false;
        if (!is_outside_scan(merge, source, row) && !cell_source_seek_row(source, row, true))
            return note_miss(merge, source);
    }
    return choose_next_row(merge);
}

static struct span nearer_end(struct span a, struct span b)
{
    return a.len == 0 || (b.len > 0 && span_compare(b, a) < 0) ? b : a;
}

struct cell_source *row_merge_lone_source(const struct row_merge *merge, struct span *end_row)
{
    struct cell_source *lone = merge->next;
    if (!merge->has_row || merge->in_row_count != 1 || merge->is_meta)
        return NULL;
    *end_row = merge->query->stop_row;
    if (lone->file != NULL)
        *end_row = nearer_end(*end_row, lone->file->end_row);
    for (size_t i = 0; i < merge->source_count; i++)
        if (&merge->sources[i] != lone && merge->sources[i].has_row)
            *end_row = nearer_end(*end_row, merge->sources[i].row);
    return lone;
}

void row_merge_follow(struct row_merge *merge, struct cell_source *source)
{
    if (source->file != NULL)
        cell_source_follow_to_row(source);
    choose_next_row(merge);
}

bool row_merge_next_cell(struct row_merge *merge)
{
    return cell_source_next_cell(merge->next) ? choose_next_cell(merge)
                                              : note_miss(merge, merge->next);
}

bool row_merge_skip_to(struct row_merge *merge, const struct row_place *place)
{
    for (size_t i = 0; i < merge->in_row_count; i++)
        if (!cell_source_skip_to(merge->in_row[i], place))
            return note_miss(merge, merge->in_row[i]);
    return choose_next_cell(merge);
}

bool row_merge_may_have_family_markers(const struct row_merge *merge)
{
    for (size_t i = 0; i < merge->in_row_count; i++) {
        const struct cell_source *source = merge->in_row[i];
        if (source->file != NULL ? hfile_info(source->file->hfile)->has_family_markers
                                 : atomic_load_explicit(&source->stored_row->has_family_markers,
                                                        memory_order_relaxed))
            return true;
    }
    return false;
}
