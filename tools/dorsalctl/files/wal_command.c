#include <inttypes.h>

#include "base/cell_codec.h"
#include "regionstore/wal/wal_reader.h"
#include "tools/dorsalctl/files/commands.h"
#include "tools/dorsalctl/files/stored_cells.h"

struct inspection {
    const struct invocation *call;
    bool prints;
    struct grid grid;
    uint64_t cell_count;
};

static void print_entry_as_json(const struct wal_entry *entry)
{
    json_t *cells = json_array();
    struct span rest = entry->cells;
    for (struct cell cell; cell_decode(&rest, &cell);)
        json_array_append_new(cells, json_of_stored_cell(&cell));
    print_json(json_pack("{so so sI sI so}", "table", json_of_bytes(entry->table_name), "region",
                         json_of_bytes(entry->encoded_region_name), "sequence_id",
                         (json_int_t)entry->sequence_id, "write_time",
                         (json_int_t)entry->write_time_ms, "cells", cells));
}

static bool take_entry(void *context, const struct wal_entry *entry, struct error *error)
{
    (void)error;
    struct inspection *pass = context;
    pass->cell_count += entry->cell_count;
    if (!pass->prints)
        return true;
    if (pass->call->wants_json) {
        print_entry_as_json(entry);
        return true;
    }
    struct span rest = entry->cells;
    for (struct cell cell; cell_decode(&rest, &cell);) {
        grid_add_bytes(&pass->grid, entry->table_name);
        grid_add_bytes(&pass->grid, entry->encoded_region_name);
        grid_add(&pass->grid, "%" PRIu64, entry->sequence_id);
        grid_add_stored_cell(&pass->grid, &cell);
    }
    return true;
}

static enum outcome inspect_wal(const struct invocation *call, const char *path, struct file *file,
                                uint64_t bytes)
{
    struct inspection pass = { .call = call,
                               .prints = !flag_is_set(call, "verify"),
                               .grid = grid_of("TABLE\tREGION\t>SEQUENCE\t" STORED_CELL_TITLES) };
    const struct wal_replay_options options = { .file_system = posix_file_system(),
                                                .skips_errors = flag_is_set(call, "skip-damage"),
                                                .handle = take_entry,
                                                .handle_marker = take_entry,
                                                .context = &pass };
    struct wal_summary summary;
    struct error error;
    const bool was_read = wal_read(&options, file, path, bytes, &summary, &error);
    grid_finish(&pass.grid);
    if (pass.prints && pass.cell_count > 0 && !call->wants_json)
        putchar('\n');
    if (!was_read && summary.fault == NULL)
        return fail(OUTCOME_FAILED, "%s", error.message);
    print_record(call,
                 json_pack("{so sI sI sI sb sb}", "file", json_of_text(path), "bytes",
                           (json_int_t)bytes, "entries", (json_int_t)summary.entry_count, "cells",
                           (json_int_t)pass.cell_count, "closed", summary.has_trailer, "sound",
                           was_read && !summary.has_dropped_bytes));
    /* The error's own advice is for someone who starts a server. */
    if (summary.fault != NULL)
        return fail(OUTCOME_DAMAGED,
                    "the WAL %s is damaged at offset %" PRIu64
                    ": %s; --skip-damage reads what follows",
                    path, summary.fault_offset, summary.fault);
    if (!summary.has_dropped_bytes)
        return OUTCOME_OK;
    if (options.skips_errors)
        return fail(OUTCOME_DAMAGED, "parts of %s could not be read", path);
    return fail(OUTCOME_DAMAGED,
                "%s is cut short, as by a crash or a write in progress; recovery would replay "
                "the entries before the cut",
                path);
}

static enum outcome run(struct invocation *call)
{
    return inspect_files(call, inspect_wal);
}

const struct command wal_command = {
    .name = "wal",
    .arguments = "FILE...",
    .summary = "print and verify write-ahead logs",
    .details =
        "Prints every cell and then a summary. It reads Dorsal's logs, HBase's, and files of\n"
        "recovered edits. HBase's have no checksums, so only their structure is checked.\n",
    .flags = FLAGS({ .name = "verify", .help = "print the summary alone" },
                   { .name = "skip-damage", .help = "go on after a damaged entry" }),
    .examples = "wal data/WALs/*/*\n"
                "wal --verify data/oldWALs/*\n",
    .run = run,
};
