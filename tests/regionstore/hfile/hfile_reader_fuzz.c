/*
 * The input's first byte chooses a sound file. Each three bytes after it change one
 * byte of that file, whose checksums are then made good, as a fuzzer could not.
 */
#include <stdlib.h>

#include "regionstore/hfile/trailer.h"
#include "tests/regionstore/hfile/file_bytes.h"
#include "tests/regionstore/hfile/test_source.h"

#define FORMAT_COUNT 40
#define CELL_COUNT 40
#define STEPS_MAX 1000
#define TRAILER_USED_BYTES_MAX 160

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct original {
    struct sample sample;
    struct buffer bytes;
} originals[FORMAT_COUNT];

static const struct original *original_of(unsigned format)
{
    struct original *original = &originals[format];
    if (original->sample.count > 0)
        return original;
    /* Most are uncompressed, so that a change reaches Dorsal's own parsers. */
    const struct hfile_writer_options options = {
        .format.block_bytes = format % 2 == 0 ? 64 : 512,
        .format.encoding = format % 5,
        .format.codec = format < 32 ? CODEC_NONE : 1 + format % 4,
        .format.bloom = format / 5 % 4,
        .format.bloom_prefix_bytes = 9,
        .is_meta = format % 7 == 0,
        .has_tags = format % 3 == 0,
        .frames_zstd_in_blocks = format < 36,
        .index_block_bytes = 16,
    };
    original->sample =
        sample_make(&(struct random){ format }, CELL_COUNT, options.is_meta, options.has_tags);
    sample_file_bytes(&original->sample, &options, &original->bytes);
    return original;
}

/* AddressSanitizer notices a span that is not all inside its block. */
static void touch(const struct cell *cell)
{
    const struct span parts[] = { cell->row, cell->family, cell->qualifier, cell->value,
                                  cell->tags };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (size_t at = 0; at < parts[i].len; at++)
            (void)((const volatile uint8_t *)parts[i].ptr)[at];
    }
    if (cell->row.len == 0 || (cell->type != CELL_PUT && !cell_type_is_delete(cell->type)))
        abort();
}

static void stream_cells(const struct hfile *file)
{
    struct hfile_stream *stream = hfile_stream_open(file, (struct span){ 0 });
    const struct streamed_cell *next;
    struct error error;
    for (size_t i = 0; i < STEPS_MAX && hfile_stream_next(stream, &next, &error) && next != NULL;
         i++)
        touch(&next->cell);
    hfile_stream_close(stream);
}

static bool has_landed(bool has_moved, const struct hfile_cursor *cursor)
{
    struct block_handle ahead[4];
    hfile_cursor_blocks_ahead(cursor, ahead, COUNT_OF(ahead));
    if (!has_moved || !cursor->has_cell)
        return false;
    touch(&cursor->cell);
    return true;
}

static void look_up_cells(const struct hfile *file, const struct sample *sample)
{
    struct test_source source = test_source_make();
    struct hfile_cursor cursor;
    hfile_cursor_init(&cursor, file, &source.source);
    for (size_t i = 0; i < sample->count && !source.has_failed; i += 3) {
        const struct cell *cell = &sample->cells[i].cell;
        const struct cell_position position = column_end(cell->qualifier);
        bool may_hold;
        hfile_may_hold(file, &source.source, cell->row, &cell->qualifier, 1, &may_hold);
        if (has_landed(hfile_cursor_seek(&cursor, cell->row, &position), &cursor))
            has_landed(hfile_cursor_next_row(&cursor), &cursor);
        if (has_landed(hfile_cursor_seek_row_before(&cursor, cell->row, i % 2 == 0), &cursor))
            has_landed(hfile_cursor_skip_to(&cursor, &position), &cursor);
    }
    test_source_release(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const struct original *original = original_of(data[0] % FORMAT_COUNT);
    const struct span sound = buffer_span(&original->bytes);
    const size_t blocks_bytes = sound.len - TRAILER_BYTES;
    uint8_t *changed = memory_copy(sound);
    for (size_t i = 1; i + 3 <= size; i += 3)
        changed[load_be16(data + i) % (blocks_bytes + TRAILER_USED_BYTES_MAX)] ^= data[i + 2];
    for (size_t at = 0; at < blocks_bytes; at += block_bytes_on_disk(sound.ptr + at))
        reseal_block(changed + at, sound.ptr + at);

    struct error error;
    struct hfile *file = open_bytes(span_of(changed, sound.len), &error);
    if (file != NULL) {
        struct arena arena = { 0 };
        struct span middle;
        hfile_middle_row(file, &arena, &middle, &error);
        arena_release(&arena);
        stream_cells(file);
        look_up_cells(file, &original->sample);
        hfile_close(file);
    }
    free(changed);
    return 0;
}
