/*
 * A block passes through up to three forms: as stored, decompressed, and decoded.
 * Whichever is its last is put straight into the allocation that is returned.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "regionstore/hfile/block_codec.h"
#include "regionstore/hfile/block_draft.h"
#include "regionstore/hfile/block_encoding.h"
#include "regionstore/hfile/open_hfile.h"

struct load {
    const struct hfile *file;
    struct block_handle handle;
    struct block_draft draft;
    /* The earlier forms, or NULL. */
    uint8_t *stored;
    uint8_t *decompressed;
};

static uint8_t *begin_last_form(struct load *load, size_t bytes)
{
    const bool is_data = load->handle.kind == BLOCK_DATA;
    const size_t likely_slots = is_data ? bytes / load->file->likely_cell_bytes + 1 : 0;
    return block_draft_begin(&load->draft, bytes, likely_slots);
}

static uint8_t *begin_form(struct load *load, size_t bytes, bool is_last, uint8_t **earlier_form)
{
    if (is_last)
        return begin_last_form(load, bytes);
    *earlier_form = memory_resize(NULL, bytes + 1, 1);
    return *earlier_form;
}

static bool has_expected_type(const struct load *load, enum block_type type)
{
    if (load->handle.kind == BLOCK_DATA)
        return type == (load->file->encoding == ENCODING_NONE ? TYPE_DATA : TYPE_ENCODED_DATA);
    if (load->handle.kind == BLOCK_INDEX)
        return type == TYPE_LEAF_INDEX || type == TYPE_INTERMEDIATE_INDEX;
    return type == TYPE_BLOOM_CHUNK;
}

static bool read_payload(struct load *load, bool is_last_form, struct span *payload,
                         struct error *error)
{
    const struct hfile *file = load->file;
    const struct block_handle handle = load->handle;
    if (handle.offset > file->blocks_end || handle.bytes > file->blocks_end - handle.offset)
        return error_damaged(error, "it lies outside the file's blocks");
    if (handle.bytes > BLOCK_BYTES_MAX)
        return error_damaged(error, "it is over the limit of %zu MiB", BLOCK_BYTES_MAX / MIB);

    const bool is_compressed = file->codec != CODEC_NONE;
    uint8_t *stored = begin_form(load, handle.bytes, is_last_form && !is_compressed, &load->stored);
    struct span in = span_of(stored, handle.bytes);
    struct block_frame frame;
    if (!file_read(file->file, handle.offset, stored, handle.bytes, error) ||
        !block_frame_take(&in, &frame, error))
        return false;
    if (in.len > 0 || !has_expected_type(load, frame.type) ||
        (!is_compressed && frame.payload_bytes != frame.stored.len))
        return error_damaged(error, "it is not the block that the index describes");
    if (!is_compressed) {
        *payload = frame.stored;
        return true;
    }
    uint8_t *out = begin_form(load, frame.payload_bytes, is_last_form, &load->decompressed);
    *payload = span_of(out, frame.payload_bytes);
    return block_decompress(file->codec, &frame, out, error);
}

static bool load_data(struct load *load, struct error *error)
{
    const struct hfile *file = load->file;
    const bool is_delta = block_encoding_is_delta(file->encoding);
    struct span cells;
    size_t plain_bytes;
    if (!read_payload(load, !is_delta, &cells, error) ||
        !block_unwrap(file->encoding, &cells, &plain_bytes, error))
        return false;
    if (is_delta) {
        uint8_t *plain = begin_last_form(load, plain_bytes);
        if (!block_decode_deltas(file->encoding, &file->layout, cells, plain, plain_bytes, error))
            return false;
        cells = span_of(plain, plain_bytes);
    }
    return block_draft_finish_data(&load->draft, cells, &file->layout, error);
}

static bool load_any(struct load *load, struct error *error)
{
    if (load->handle.kind == BLOCK_DATA)
        return load_data(load, error);
    struct span payload;
    if (!read_payload(load, true, &payload, error))
        return false;
    if (load->handle.kind == BLOCK_INDEX)
        return block_draft_finish_index(&load->draft, payload, load->file->layout.is_meta, error);
    return block_draft_finish_bloom(&load->draft, payload, error);
}

void *hfile_load_block(const struct hfile *file, struct block_handle handle, size_t header_bytes,
                       size_t *allocated_bytes, struct error *error)
{
    struct load load = { .file = file, .handle = handle, .draft.header_bytes = header_bytes };
    struct error cause;
    const bool is_loaded = load_any(&load, &cause);
    free(load.stored);
    free(load.decompressed);
    if (!is_loaded) {
        free(load.draft.memory);
        error_format(error, cause.kind, "cannot read the block at offset %" PRIu64 " of %s: %s",
                     handle.offset, file->info.path, cause.message);
        return NULL;
    }
    *allocated_bytes = load.draft.allocated_bytes;
    return load.draft.memory;
}
