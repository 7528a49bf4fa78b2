/*
 * A stock master keeps each procedure in the column proc:d of MasterData's region,
 * in the row of its id, and empties the value when it forgets the procedure. The
 * newest value may be in a store file, or in a log.
 */
#include "control/master/stock_procedures.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/proto/hand_over.pb-c.h"
#include "control/machine.h"
#include "control/master/master_data.h"
#include "regionstore/hfile/hfile_stream.h"
#include "regionstore/wal/wal_reader.h"

#define PROCEDURE_FAMILY "proc"

/* The rest open or close regions, which meta shows, or do what Dorsal's start does anyway. */
static const char *const classes_that_matter[] = {
    "CreateTableProcedure",      "DeleteTableProcedure",       "ModifyTableProcedure",
    "EnableTableProcedure",      "DisableTableProcedure",      "TruncateTableProcedure",
    "TruncateRegionProcedure",   "CloneSnapshotProcedure",     "RestoreSnapshotProcedure",
    "SplitTableRegionProcedure", "MergeTableRegionsProcedure", "CreateNamespaceProcedure",
    "DeleteNamespaceProcedure",  "ModifyNamespaceProcedure",   "InitMetaProcedure",
};

struct sighting {
    uint64_t id;
    int64_t timestamp;
    uint64_t sequence_id;
    const char *unfinished_class; /* NULL if it has finished, or does not matter. */
};

struct search {
    const struct root_directory *root;
    struct buffer sightings;
    struct arena arena;
    struct error *error;
};

static const char *unfinished_class(struct span value)
{
    struct arena arena = { 0 };
    const Pb__Procedure *procedure = protobuf_unpack(&pb__procedure__descriptor, value, &arena);
    const char *found = NULL;
    if (procedure != NULL && procedure->state != PB__PROCEDURE_STATE__SUCCESS &&
        procedure->state != PB__PROCEDURE_STATE__ROLLEDBACK) {
        const char *dot = strrchr(procedure->class_name, '.');
        for (size_t i = 0; dot != NULL && i < COUNT_OF(classes_that_matter); i++)
            if (strcmp(dot + 1, classes_that_matter[i]) == 0)
                found = classes_that_matter[i];
    }
    arena_release(&arena);
    return found;
}

static void note_cell(struct search *search, const struct cell *cell, uint64_t sequence_id)
{
    if (!span_equal(cell->family, SPAN_LITERAL(PROCEDURE_FAMILY)) ||
        cell->row.len != sizeof(uint64_t))
        return;
    const struct sighting sighting = { load_be64(cell->row.ptr), cell->timestamp, sequence_id,
                                       unfinished_class(cell->value) };
    buffer_append(&search->sightings, span_of(&sighting, sizeof sighting));
}

static bool note_entry(void *search, const struct wal_entry *entry, struct error *error)
{
    (void)error;
    struct cell cell;
    for (struct span cells = entry->cells; cell_decode(&cells, &cell);)
        note_cell(search, &cell, entry->sequence_id);
    return true;
}

static bool read_log(struct search *search, const char *path, uint64_t bytes)
{
    struct file_system *fs = search->root->fs;
    if (machine_file_has_writer(path))
        return error_set(search->error, ERROR_IO,
                         "cannot use %s: a stock HBase is still running on it, and writes to %s",
                         search->root->path, path);
    struct file *file = fs->open(fs, path, search->error);
    if (file == NULL)
        return false;
    const struct wal_replay_options options = { .handle = note_entry, .context = search };
    struct wal_summary summary;
    const bool is_read = wal_read(&options, file, path, bytes, &summary, search->error);
    file_close(file);
    return is_read;
}

static bool read_store_file(struct search *search, const char *path, uint64_t bytes)
{
    if (bytes == 0)
        return true;
    struct hfile *file = hfile_open(search->root->fs, path, search->error);
    if (file == NULL)
        return false;
    struct hfile_stream *stream = hfile_stream_open(file, SPAN_LITERAL(""));
    const struct streamed_cell *next;
    bool is_read;
    while ((is_read = hfile_stream_next(stream, &next, search->error)) && next != NULL)
        note_cell(search, &next->cell, next->sequence_id);
    hfile_stream_close(stream);
    hfile_close(file);
    return is_read;
}

typedef bool file_reader(struct search *search, const char *path, uint64_t bytes);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than depth.
static bool read_files(struct search *search, const char *path, unsigned depth, file_reader *read)
{
    struct file_system *fs = search->root->fs;
    struct file_status status;
    if (!fs->stat(fs, path, &status, search->error))
        return false;
    if (status.kind == FILE_REGULAR)
        return read(search, path, status.bytes);
    struct file_names entries = { 0 };
    if (status.kind == FILE_DIRECTORY && depth > 0 &&
        !fs->list(fs, path, &search->arena, &entries, search->error))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (entries.names[i][0] != '.' &&
            !read_files(search, arena_format(&search->arena, "%s/%s", path, entries.names[i]),
                        depth - 1, read))
            return false;
    return true;
}

static bool read_part(struct search *search, const char *part, unsigned depth, file_reader *read)
{
    return read_files(
        search, arena_format(&search->arena, "%s/" MASTER_DATA "/%s", search->root->path, part),
        depth, read);
}

static int by_id_then_newest(const void *left, const void *right)
{
    const struct sighting *a = left;
    const struct sighting *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    if (a->timestamp != b->timestamp)
        return a->timestamp > b->timestamp ? -1 : 1;
    return (a->sequence_id < b->sequence_id) - (a->sequence_id > b->sequence_id);
}

static bool check_sightings(struct search *search)
{
    const size_t count = buffer_length(&search->sightings) / sizeof(struct sighting);
    struct sighting *sorted = ARENA_NEW(&search->arena, struct sighting, count);
    span_put((uint8_t *)sorted, buffer_span(&search->sightings));
    qsort(sorted, count, sizeof *sorted, by_id_then_newest);
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || sorted[i].id != sorted[i - 1].id) && sorted[i].unfinished_class != NULL)
            return error_set(search->error, ERROR_IO,
                             "cannot use %s: it is in transition (%s, pid=%" PRIu64
                             "); let HBase finish that first",
                             search->root->path, sorted[i].unfinished_class, sorted[i].id);
    return true;
}

bool stock_check_master_is_idle(const struct root_directory *root, struct error *error)
{
    struct search search = { .root = root, .error = error };
    const bool is_idle =
        read_part(&search, "WALs", 2, read_log) &&
        read_part(&search, MASTER_REGION_PATH "/recovered.wals", 1, read_log) &&
        read_part(&search, MASTER_REGION_PATH "/" PROCEDURE_FAMILY, 1, read_store_file) &&
        check_sightings(&search);
    buffer_release(&search.sightings);
    arena_release(&search.arena);
    return is_idle;
}
