#include "tests/regionstore/hfile/file_bytes.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "regionstore/hfile/block_frame.h"
#include "tests/support/memory_file_system.h"

static struct span open_content;

void sample_file_bytes(const struct sample *sample, const struct hfile_writer_options *options,
                       struct buffer *out)
{
    struct file_system *fs = memory_file_system_create();
    struct arena arena = { 0 };
    struct span content;
    struct error error;
    if (!sample_write(sample, fs, "/sample", options, &error) ||
        !file_system_read_whole(fs, "/sample", GIB, &arena, &content, &error))
        abort();
    buffer_append(out, content);
    arena_release(&arena);
    memory_file_system_destroy(fs);
}

/* A reader has the file's length, and no excuse for reading past it. */
static bool read_content(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                         struct error *error)
{
    (void)file;
    (void)error;
    if (offset > open_content.len || bytes > open_content.len - offset)
        abort();
    span_put(out, span_of(open_content.ptr + offset, bytes));
    return true;
}

static void close_content(struct file *file)
{
    (void)file;
}

static struct file *open_file(struct file_system *fs, const char *path, struct error *error)
{
    (void)fs;
    (void)path;
    (void)error;
    static const struct file_operations operations = { .read = read_content,
                                                       .close = close_content };
    static struct file file = { &operations };
    return &file;
}

static bool stat_file(struct file_system *fs, const char *path, struct file_status *status,
                      struct error *error)
{
    (void)fs;
    (void)path;
    (void)error;
    *status = (struct file_status){ .kind = FILE_REGULAR, .bytes = open_content.len };
    return true;
}

struct hfile *open_bytes(struct span bytes, struct error *error)
{
    static struct file_system fs = { .open = open_file, .stat = stat_file };
    open_content = bytes;
    return hfile_open(&fs, "/sample", error);
}

size_t block_bytes_on_disk(const uint8_t *header)
{
    return BLOCK_HEADER_BYTES + load_be32(header + 8);
}

void reseal_block(uint8_t *block, const uint8_t *sound_header)
{
    const size_t piece_bytes = load_be32(sound_header + 25);
    const size_t covered_bytes = load_be32(sound_header + 29);
    uint8_t *checksums = block + covered_bytes;
    for (size_t at = 0; at < covered_bytes; at += piece_bytes) {
        const int count = (int)MIN(piece_bytes, covered_bytes - at);
        checksums = put_be32(checksums, ~crc32_iscsi(block + at, count, UINT32_MAX));
    }
}
