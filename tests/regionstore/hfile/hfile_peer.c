/*
 * Writes a list of cells as an HFile, or checks an HFile against one.
 *
 *   hfile_peer write|check CELLS FILE ENCODING CODEC BLOOM
 *
 * The last three are the numbers in hfile_options.h. CELLS has a byte that is 1 for
 * meta's order, and then for each cell its 8-byte sequence id and its form in cell_codec.h.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "regionstore/hfile/open_hfile.h"
#include "tests/regionstore/hfile/sample.h"

static bool read_cells(const char *path, struct sample *sample, struct error *error)
{
    struct span in;
    if (!file_system_read_whole(posix_file_system(), path, GIB, &sample->arena, &in, error))
        return false;
    uint8_t is_meta;
    if (!span_take_u8(&in, &is_meta))
        return error_set(error, ERROR_IO, "%s is empty", path);
    sample->is_meta = is_meta;
    sample->cells = ARENA_NEW(&sample->arena, struct streamed_cell, in.len / CELL_KEY_FIXED_BYTES);
    while (in.len > 0) {
        struct streamed_cell *next = &sample->cells[sample->count++];
        if (!span_take_be64(&in, &next->sequence_id) || !cell_decode(&in, &next->cell))
            return error_set(error, ERROR_IO, "%s is malformed", path);
    }
    return true;
}

static bool write_file(const struct sample *sample, const char *path, struct hfile_options format,
                       struct error *error)
{
    struct hfile_writer_options options = {
        .format = format,
        .is_meta = sample->is_meta,
        .frames_zstd_in_blocks = true,
        .index_block_bytes = 256,
    };
    for (size_t i = 0; i < sample->count; i++)
        options.has_tags |= sample->cells[i].cell.tags.len > 0;
    return sample_write(sample, posix_file_system(), path, &options, error);
}

static bool check_file(const struct sample *sample, const char *path, struct hfile_options format,
                       struct error *error)
{
    struct hfile *file = hfile_open(posix_file_system(), path, error);
    if (file == NULL)
        return false;
    /* A filter that went unused would admit every row, and so pass the check. */
    const enum bloom_type bloom = file->bloom.chunk_index == NULL ? BLOOM_NONE : file->bloom.type;
    const bool has_format = file->encoding == format.encoding && file->codec == format.codec &&
                            file->info.cell_count == sample->count &&
                            (sample->count == 0 || bloom == format.bloom);
    const bool is_right =
        has_format ? sample_check(sample, file, &(struct random){ 1 }, 3000, error) == READS_RIGHT
                   : error_set(error, ERROR_IO, "it was read as having another format");
    hfile_close(file);
    return is_right;
}

int main(int argc, char **argv)
{
    if (argc != 7 || (strcmp(argv[1], "write") != 0 && strcmp(argv[1], "check") != 0)) {
        fputs("usage: hfile_peer write|check CELLS FILE ENCODING CODEC BLOOM\n", stderr);
        return 2;
    }
    const struct hfile_options format = {
        .block_bytes = 512,
        .encoding = (enum block_encoding)strtoul(argv[4], NULL, 10),
        .codec = (enum block_codec)strtoul(argv[5], NULL, 10),
        .bloom = (enum bloom_type)strtoul(argv[6], NULL, 10),
        .bloom_prefix_bytes = 3,
    };
    struct sample sample = { 0 };
    struct error error;
    const bool is_done =
        read_cells(argv[2], &sample, &error) &&
        (strcmp(argv[1], "write") == 0 ? write_file : check_file)(&sample, argv[3], format, &error);
    arena_release(&sample.arena);
    if (!is_done)
        fprintf(stderr, "%s: %s\n", argv[3], error.message);
    return is_done ? 0 : 1;
}
