#include "control/master/table_plan.h"

#include "base/clock.h"
#include "control/master/table_limits.h"
#include "regionstore/files/archive.h"
#include "regionstore/files/clone.h"
#include "regionstore/name_messages.h"

struct building {
    struct master *master;
    const struct table_plan *plan;
    struct span name;
    struct table *former; /* NULL if there is none. */
    size_t region_count;
    struct region_info *regions;
    struct region_info *holders; /* By region; see clone.h. Zeroed where none is needed. */
    struct arena arena;
    struct error *error;
};

static bool has_holder(const struct building *building, size_t region)
{
    return building->holders[region].name.len > 0;
}

static void name_regions(struct building *building)
{
    const struct table_plan *plan = building->plan;
    struct catalog *catalog = &building->master->catalog;
    struct arena *arena = &building->arena;
    uint64_t holder_id = (uint64_t)catalog_next_edit_ms(catalog);
    for (size_t i = 0; building->former != NULL && i < building->former->region_count; i++)
        holder_id = MAX(holder_id, building->former->regions[i]->info.id + 1);
    const uint64_t id = holder_id + (plan->sources != NULL);
    catalog_note_timestamp(catalog, (int64_t)id - 1);

    building->regions = ARENA_NEW(arena, struct region_info, building->region_count);
    building->holders = ARENA_NEW(arena, struct region_info, building->region_count);
    struct span start_key = { 0 };
    for (size_t i = 0; i < building->region_count; i++) {
        const struct span end_key =
            i < plan->split_key_count ? span_of_binary(plan->split_keys[i]) : SPAN_LITERAL("");
        building->regions[i] = region_info_make(arena, building->name, start_key, end_key, id);
        if (plan->sources != NULL && clone_needs_holder(plan->sources[i]))
            building->holders[i] =
                region_info_make(arena, building->name, start_key, end_key, holder_id);
        start_key = end_key;
    }
}

static bool record_intent(struct building *building)
{
    const struct table *former = building->former;
    struct intent intent = { .table = building->name };
    if (former == NULL)
        return master_record_intent(building->master, &intent, building->error);

    struct span *names =
        ARENA_NEW(&building->arena, struct span,
                  2 * building->region_count + former->region_count + table_count_parents(former));
    for (size_t i = 0; i < building->region_count; i++) {
        names[intent.region_count++] = building->regions[i].encoded_name;
        if (has_holder(building, i))
            names[intent.region_count++] = building->holders[i].encoded_name;
    }
    for (size_t i = 0; i < former->region_count; i++)
        names[intent.region_count++] = former->regions[i]->info.encoded_name;
    for (const struct parent *parent = former->parents; parent != NULL; parent = parent->next)
        names[intent.region_count++] = parent->info.encoded_name;
    intent.regions = names;
    intent.descriptor = protobuf_pack(&building->plan->descriptor->base, &building->arena);
    return master_record_intent(building->master, &intent, building->error);
}

static bool write_region(struct building *building, size_t index)
{
    const struct table_plan *plan = building->plan;
    const struct root_directory *root = building->master->host->options.root;
    const char *table = table_directory_path(root->path, building->name, &building->arena);
    const struct region_directory region = { .fs = root->fs,
                                             .root = root->path,
                                             .info = &building->regions[index],
                                             .schema = plan->schema };
    const struct region_info *holder = &building->holders[index];
    struct error *error = building->error;
    return (building->former == NULL ||
            root_directory_write_region(root, table, region.info, error)) &&
           (!has_holder(building, index) ||
            root_directory_write_region(root, table, holder, error)) &&
           (plan->sources == NULL ||
            clone_region_files(plan->sources[index], &region, holder, error));
}

static bool write_directories(struct building *building)
{
    const struct root_directory *root = building->master->host->options.root;
    struct error *error = building->error;
    /* What a directory of that name still holds is not this table's. */
    bool is_written =
        building->former != NULL ||
        (archive_table(root->fs, root->path, building->name, clock_wall_ms(), error) &&
         root_directory_write_table(root, building->plan->descriptor, building->regions,
                                    building->region_count, error));
    for (size_t i = 0; is_written && i < building->region_count; i++)
        is_written = write_region(building, i);
    return is_written;
}

/* To meta and to either server's janitor, a holder is the parent of a merge. */
static struct table *load(const struct building *building)
{
    const struct table_plan *plan = building->plan;
    struct table *table =
        master_load_table(building->master, plan->descriptor, plan->schema, building->regions,
                          building->region_count, building->error);
    if (table == NULL)
        return NULL;
    table->is_enabled = plan->is_enabled;
    for (size_t i = 0; i < building->region_count; i++)
        if (has_holder(building, i))
            table_add_parent(table, &(struct parent){
                                        .info = building->holders[i],
                                        .merged_row = building->regions[i].name,
                                        .merge_column = SPAN_INIT(MERGE_COLUMN_PREFIX "0000"),
                                    });
    return table;
}

/* Opens the regions first, since a client that meta sends to them should not have to wait. */
static bool open_and_commit(const struct building *building, struct table *table)
{
    struct master *master = building->master;
    /* No client can name the regions before the commit. */
    master_lock_tables(master);
    host_map_regions(master->host, table->regions, table->region_count);
    master_unlock_tables(master);
    if ((!table->is_enabled ||
         master_open_regions(master, table->regions, table->region_count, building->error)) &&
        catalog_put_new_table(&master->catalog, table, building->former, building->error)) {
        master_replace_table(master, building->former, table);
        if (building->former != NULL)
            table_destroy(building->former, master->host->store);
        return true;
    }
    master_close_uncommitted(master, table);
    master_remove_table(master, table);
    return false;
}

static bool build(struct building *building)
{
    name_regions(building);
    struct table *table =
        record_intent(building) && write_directories(building) ? load(building) : NULL;
    const bool is_committed = table != NULL && open_and_commit(building, table);
    master_tidy_up(building->master);
    return is_committed;
}

bool table_plan_carry_out(struct master *master, const struct table_plan *plan, struct error *error)
{
    struct building building = {
        .master = master, .plan = plan, .region_count = plan->split_key_count + 1, .error = error
    };
    building.name = table_name_of_message(plan->descriptor->table_name, &building.arena);
    building.former = table_set_find(&master->tables, building.name);
    const bool is_done = limits_check_table(master, building.name, plan->descriptor,
                                            plan->split_keys, plan->split_key_count, error) &&
                         build(&building);
    arena_release(&building.arena);
    return is_done;
}

bool table_plan_create_system_table(struct master *master,
                                    Pb__TableSchema *(*describe)(struct arena *arena),
                                    struct error *error)
{
    struct arena arena = { 0 };
    struct table_plan plan = { describe(&arena), .is_enabled = true };
    struct table_schema *schema = table_schema_parse(plan.descriptor, error);
    plan.schema = schema;
    const bool is_created = schema != NULL && table_plan_carry_out(master, &plan, error);
    free(schema);
    arena_release(&arena);
    return is_created;
}
