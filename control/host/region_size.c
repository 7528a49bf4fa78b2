#include "control/host/region_size.h"

#include "regionstore/files/split.h"

/* From so many regions on, HBase's increasing policy goes straight to the upper bound. */
#define INCREASING_REGIONS_MAX 100

struct region_size region_size_of(struct store *store, struct region *region)
{
    struct store_files listed = store_list_files(store, region);
    struct store_file *const *files = listed.files;
    struct region_size size = { .file_count = listed.count };
    uint64_t family_bytes = 0;
    for (size_t i = 0; i < size.file_count; i++) {
        const struct hfile_info *info = hfile_info(files[i]->hfile);
        if (i > 0 && files[i]->family != files[i - 1]->family)
            family_bytes = 0;
        family_bytes += info->bytes;
        size.bytes += info->bytes;
        size.largest_family_bytes = MAX(size.largest_family_bytes, family_bytes);
        if (info->cell_count > 0)
            size.max_timestamp = MAX(size.max_timestamp, info->max_timestamp);
        if (info->origin.is_from_major_compaction &&
            (size.major_compaction_ms == 0 || info->created_ms < size.major_compaction_ms))
            size.major_compaction_ms = info->created_ms;
        size.has_borrowed_files |= files[i]->is_borrowed;
    }
    store_files_release(&listed);
    return size;
}

bool region_middle_row(struct store *store, struct region *region, struct arena *arena,
                       struct span *row, struct error *error)
{
    struct store_files files = store_list_files(store, region);
    const bool is_read = best_split_row(files.files, files.count, arena, row, error);
    store_files_release(&files);
    return is_read;
}

enum split_policy split_policy_of(const struct tuning *tuning, const struct table_schema *schema)
{
    return schema->split_policy != SPLIT_POLICY_OF_SERVER ? schema->split_policy
                                                          : tuning->split_policy;
}

static uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

uint64_t split_limit_bytes(const struct tuning *tuning, const struct table_schema *schema,
                           size_t regions_in_table)
{
    const uint64_t regions = regions_in_table;
    const uint64_t upper_bound =
        schema->file_bytes_max != 0 ? schema->file_bytes_max : tuning->region_bytes_max;
    const uint64_t first_limit = saturating_product(2, schema->memstore_flush_bytes != 0
                                                           ? schema->memstore_flush_bytes
                                                           : (uint64_t)tuning->store.flush_bytes);
    switch (split_policy_of(tuning, schema)) {
    case SPLIT_POLICY_DISABLED:
        return UINT64_MAX;
    case SPLIT_POLICY_STEPPING:
        return regions == 1 ? first_limit : upper_bound;
    case SPLIT_POLICY_INCREASING:
        return regions > INCREASING_REGIONS_MAX
                   ? upper_bound
                   : MIN(upper_bound, saturating_product(first_limit, regions * regions * regions));
    default:
        return upper_bound;
    }
}
