#include "control/master/janitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "regionstore/files/archive.h"

static bool starts_before_end_of(const struct region_info *a, const struct region_info *b)
{
    return b->end_key.len == 0 || span_compare(a->start_key, b->end_key) < 0;
}

/*
 * The disk is asked rather than the regions, since a reference that a compaction has
 * replaced is still there for a moment, or after a crash.
 */
static bool find_reference(const struct master *master, const struct table *table,
                           const struct region_info *parent, bool *is_needed, struct error *error)
{
    *is_needed = false;
    for (size_t i = 0; !*is_needed && i < table->region_count; i++) {
        const struct region_directory directory =
            host_directory_of(master->host, table->regions[i]);
        if (starts_before_end_of(directory.info, parent) &&
            starts_before_end_of(parent, directory.info) &&
            !region_directory_refers_to(&directory, parent->encoded_name, is_needed, error))
            return false;
    }
    return true;
}

/* Meta forgets the parent last, so that after a crash the rest is done again. */
static bool retire(struct master *master, const struct parent *parent, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    if (!archive_region(root->fs, root->path, &parent->info, clock_wall_ms(), error) ||
        !catalog_delete_parent(&master->catalog, parent, error))
        return false;
    log_info("archived the former region %s", printable(parent->info.name).text);
    return true;
}

bool janitor_sweep(struct master *master, struct table *table, struct error *error)
{
    for (struct parent **link = &table->parents; *link != NULL;) {
        bool is_needed;
        if (!find_reference(master, table, &(*link)->info, &is_needed, error))
            return false;
        if (is_needed)
            link = &(*link)->next;
        else if (retire(master, *link, error))
            table_drop_parent(link);
        else
            return false;
    }
    return true;
}
