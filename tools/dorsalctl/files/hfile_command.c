#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/printable.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/reference.h"
#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/hfile/hfile_stream.h"
#include "regionstore/row_key.h"
#include "tools/dorsalctl/files/commands.h"
#include "tools/dorsalctl/files/stored_cells.h"

/* One pass over a file's cells. */
struct inspection {
    const struct hfile *file;
    struct error error;
    uint64_t row_count;
    uint64_t cell_count;
    uint64_t block_count;

    /* Of the cell before. */
    struct buffer row;
    struct buffer qualifier;
    int64_t timestamp;
    uint8_t type;

    /* Rows ascend, so the bloom filter needs one chunk at a time. */
    struct block_source bloom_source;
    struct hfile_block *bloom_chunk;
    uint64_t bloom_chunk_offset;
};

static const struct hfile_block *
find_bloom_chunk(struct block_source *source, const struct hfile *file, struct block_handle handle)
{
    struct inspection *pass = CONTAINER_OF(source, struct inspection, bloom_source);
    if (pass->bloom_chunk == NULL || pass->bloom_chunk_offset != handle.offset) {
        size_t bytes;
        free(pass->bloom_chunk);
        pass->bloom_chunk = hfile_load_block(file, handle, 0, &bytes, &pass->error);
        pass->bloom_chunk_offset = handle.offset;
    }
    return pass->bloom_chunk;
}

static bool is_faulty(struct inspection *pass, const struct cell *cell, const char *fault)
{
    return error_set(&pass->error, ERROR_DO_NOT_RETRY,
                     "%s is damaged: cell %" PRIu64 ", in row %s, %s", hfile_info(pass->file)->path,
                     pass->cell_count, printable(cell->row).text, fault);
}

static void replace(struct buffer *buffer, struct span bytes)
{
    buffer_truncate(buffer, 0);
    buffer_append(buffer, bytes);
}

static bool check_cell(struct inspection *pass, const struct cell *cell)
{
    const bool is_meta = hfile_info(pass->file)->is_meta;
    const int row_order =
        pass->cell_count++ == 0 ? -1 : row_compare(is_meta, buffer_span(&pass->row), cell->row);
    const struct cell_position before = { buffer_span(&pass->qualifier), pass->timestamp,
                                          pass->type, 0 };
    const struct cell_position now = { cell->qualifier, cell->timestamp, cell->type, 0 };
    if (row_order > 0 || (row_order == 0 && cell_position_compare(&before, &now) > 0))
        return is_faulty(pass, cell, "is out of order");
    pass->row_count += row_order != 0;
    replace(&pass->row, cell->row);
    replace(&pass->qualifier, cell->qualifier);
    pass->timestamp = cell->timestamp;
    pass->type = cell->type;

    bool may_hold;
    if (!hfile_may_hold(pass->file, &pass->bloom_source, cell->row, &cell->qualifier, 1, &may_hold))
        return false;
    return may_hold || is_faulty(pass, cell, "is missing from the bloom filter");
}

static void print_cell(const struct invocation *call, struct grid *grid,
                       const struct streamed_cell *next)
{
    if (call->wants_json) {
        json_t *object = json_of_stored_cell(&next->cell);
        json_object_set_new(object, "sequence_id", json_integer((json_int_t)next->sequence_id));
        print_json(object);
    } else {
        grid_add(grid, "%" PRIu64, next->sequence_id);
        grid_add_stored_cell(grid, &next->cell);
    }
}

static bool read_cells(const struct invocation *call, struct inspection *pass)
{
    const bool prints = !flag_is_set(call, "verify");
    struct hfile_stream *stream = hfile_stream_open(pass->file, SPAN_LITERAL(""));
    struct grid grid = grid_of(">SEQUENCE\t" STORED_CELL_TITLES);
    const struct streamed_cell *next;
    bool is_sound = true;
    while (is_sound && (is_sound = hfile_stream_next(stream, &next, &pass->error)) &&
           next != NULL) {
        if (prints)
            print_cell(call, &grid, next);
        is_sound = check_cell(pass, &next->cell);
    }
    grid_finish(&grid);
    if (prints && pass->cell_count > 0 && !call->wants_json)
        putchar('\n');
    pass->block_count = hfile_stream_block_count(stream);
    hfile_stream_close(stream);

    const struct hfile_info *info = hfile_info(pass->file);
    if (is_sound && pass->cell_count != info->cell_count)
        return error_set(&pass->error, ERROR_DO_NOT_RETRY,
                         "%s is damaged: it has %" PRIu64 " cells, but its trailer says %" PRIu64,
                         info->path, pass->cell_count, info->cell_count);
    return is_sound;
}

static json_t *summarize(const struct inspection *pass, bool is_sound)
{
    const struct hfile_info *info = hfile_info(pass->file);
    return json_pack(
        "{so sI so sI sI sI so so sI sI sI ss ss ss ss sb sb sb}", "file", json_of_text(info->path),
        "bytes", (json_int_t)info->bytes, "family", json_of_bytes(info->family), "rows",
        (json_int_t)pass->row_count, "cells", (json_int_t)pass->cell_count, "data_blocks",
        (json_int_t)pass->block_count, "first_row", json_of_bytes(info->first_row), "last_row",
        json_of_bytes(info->last_row), "min_timestamp", (json_int_t)info->min_timestamp,
        "max_timestamp", (json_int_t)info->max_timestamp, "max_sequence_id",
        (json_int_t)info->origin.max_sequence_id, "created", time_text(info->created_ms).text,
        "compression", info->compression, "encoding", info->encoding, "bloom_filter", info->bloom,
        "major_compaction", info->origin.is_from_major_compaction, "bulk_load",
        info->was_made_for_bulk_load, "sound", is_sound);
}

static bool holds_reference(const char *path)
{
    struct arena arena = { 0 };
    struct span content;
    struct reference reference;
    struct error error;
    const bool holds =
        file_system_read_whole(posix_file_system(), path, MIB, &arena, &content, &error) &&
        reference_decode(content, &arena, &reference);
    arena_release(&arena);
    return holds;
}

/* Links and references lie among the HFiles, and hold no cells. NULL if the file is neither. */
static json_t *summarize_stand_in(const char *path, uint64_t bytes)
{
    struct file_name name;
    if (!file_name_parse(basename(path), &name))
        return NULL;
    const bool is_reference = file_name_is_reference(&name);
    if (is_reference ? !holds_reference(path) : !file_name_is_link(&name) || bytes > 0)
        return NULL;
    return json_pack(
        "{so sI so so sb}", "file", json_of_text(path), "bytes", (json_int_t)bytes,
        is_reference ? "reference_to" : "link_to", json_of_bytes(name.hfile), "in_region",
        json_of_bytes(file_name_is_link(&name) ? name.linked_region : name.parent_region), "sound",
        true);
}

/* The other kinds are a format that Dorsal lacks, and the file system's failures. */
static enum outcome outcome_of(const struct error *error)
{
    return error->kind == ERROR_DO_NOT_RETRY ? OUTCOME_DAMAGED : OUTCOME_FAILED;
}

static enum outcome inspect_hfile(const struct invocation *call, const char *path,
                                  struct file *opened, uint64_t bytes)
{
    (void)opened;
    json_t *stand_in = summarize_stand_in(path, bytes);
    if (stand_in != NULL) {
        print_record(call, stand_in);
        return OUTCOME_OK;
    }
    struct inspection pass = { .bloom_source = { find_bloom_chunk } };
    struct hfile *file = hfile_open(posix_file_system(), path, &pass.error);
    pass.file = file;
    const bool is_sound = file != NULL && read_cells(call, &pass);
    const enum outcome outcome = is_sound ? OUTCOME_OK : outcome_of(&pass.error);
    if (outcome != OUTCOME_FAILED)
        print_record(call, file != NULL ? summarize(&pass, is_sound)
                                        : json_pack("{so sI sb}", "file", json_of_text(path),
                                                    "bytes", (json_int_t)bytes, "sound", false));
    if (file != NULL)
        hfile_close(file);
    buffer_release(&pass.row);
    buffer_release(&pass.qualifier);
    free(pass.bloom_chunk);
    return is_sound ? OUTCOME_OK : fail(outcome, "%s", pass.error.message);
}

static enum outcome run(struct invocation *call)
{
    return inspect_files(call, inspect_hfile);
}

const struct command hfile_command = {
    .name = "hfile",
    .arguments = "FILE...",
    .summary = "print and verify HFiles",
    .details = "Prints every cell and then a summary. It checks the blocks' checksums, the cells'\n"
               "order and count, and that the bloom filter has each of them.\n",
    .flags = FLAGS({ .name = "verify", .help = "print the summary alone" }),
    .examples = "hfile data/data/default/greetings/*/f/*\n"
                "hfile --verify --json data/data/*/*/*/f/*\n",
    .run = run,
};
