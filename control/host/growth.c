#include "control/host/growth.h"

#include "base/log.h"
#include "base/printable.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"

void host_note_files_changed(void *context, struct region *region)
{
    struct host *host = context;
    region_retain(region);
    pthread_mutex_lock(&host->notes_lock);
    buffer_append(&host->changed_regions, span_of(&region, sizeof region));
    pthread_mutex_unlock(&host->notes_lock);
}

struct region *host_take_changed_region(struct host *host)
{
    struct region *region = NULL;
    pthread_mutex_lock(&host->notes_lock);
    if (buffer_length(&host->changed_regions) > 0) {
        memcpy(&region, buffer_span(&host->changed_regions).ptr, sizeof region);
        buffer_consume(&host->changed_regions, sizeof region);
    }
    pthread_mutex_unlock(&host->notes_lock);
    return region;
}

/* One with borrowed files comes up again after its compaction. */
static bool has_outgrown_limit(struct host *host, struct region *region)
{
    if (!region->is_serving || region->schema->forbids_split ||
        table_name_is_masters_own(region->info.table))
        return false;
    const size_t region_count = host_count_regions(host, region->info.table);
    const struct region_size size = region_size_of(host->store, region);
    return region_count > 0 && !size.has_borrowed_files &&
           size.largest_family_bytes >
               split_limit_bytes(&host->options.tuning, region->schema, region_count);
}

struct span host_due_split_row(struct host *host, struct region *region, struct arena *arena)
{
    struct span row = { 0 };
    struct error error;
    if (!has_outgrown_limit(host, region) ||
        region_middle_row(host->store, region, arena, &row, &error))
        return row;
    log_warning("cannot split %s: %s", printable(region->info.name).text, error.message);
    return (struct span){ 0 };
}
