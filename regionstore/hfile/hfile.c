/*
 * The parts of an HFile, in order:
 *
 *   data blocks, with leaf indexes and bloom chunks among them
 *   intermediate indexes
 *   the root index                      -+
 *   the index of meta blocks, unused     | read when the
 *   the file info                        | file is opened
 *   the heads of the bloom filters       |
 *   the trailer                         -+
 */
#include "regionstore/hfile/hfile.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "regionstore/hfile/block_codec.h"
#include "regionstore/hfile/block_draft.h"
#include "regionstore/hfile/file_info.h"
#include "regionstore/hfile/open_hfile.h"
#include "regionstore/hfile/trailer.h"

static atomic_uint_fast64_t last_file_id;

/* A file that is being opened. */
struct opening {
    struct hfile *file;
    struct trailer trailer;
    struct span blocks; /* Those before the trailer that have yet to be taken. */
    struct arena scratch;
};

static bool take_frame(struct opening *opening, enum block_type type, struct block_frame *frame,
                       struct error *error)
{
    if (!block_frame_take(&opening->blocks, frame, error))
        return false;
    return frame->type == type || error_damaged(error, "a block is not where the trailer puts it");
}

static bool unpack(struct opening *opening, const struct block_frame *frame, struct span *payload,
                   struct error *error)
{
    uint8_t *out = arena_alloc(&opening->scratch, frame->payload_bytes);
    *payload = span_of(out, frame->payload_bytes);
    return block_decompress(opening->trailer.codec, frame, out, error);
}

static bool read_end(struct opening *opening, struct error *error)
{
    struct hfile *file = opening->file;
    if (file->info.bytes < TRAILER_BYTES)
        return error_damaged(error, "it is too short to have a trailer");
    const uint64_t trailer_offset = file->info.bytes - TRAILER_BYTES;
    uint8_t trailer[TRAILER_BYTES];
    if (!file_read(file->file, trailer_offset, trailer, sizeof trailer, error) ||
        !trailer_parse(trailer, &opening->trailer, error))
        return false;

    const uint64_t root_offset = opening->trailer.root_offset;
    if (root_offset >= trailer_offset || trailer_offset - root_offset > BLOCK_BYTES_MAX)
        return error_damaged(error, "the trailer puts the root index out of range");
    file->blocks_end = root_offset;
    file->index_levels = opening->trailer.index_levels;
    file->codec = opening->trailer.codec;
    file->layout.is_meta = file->info.is_meta = opening->trailer.is_meta;
    file->info.cell_count = opening->trailer.cell_count;
    file->info.compression = block_codec_name(opening->trailer.codec);

    const size_t bytes = trailer_offset - root_offset;
    uint8_t *blocks = arena_alloc(&opening->scratch, bytes);
    opening->blocks = span_of(blocks, bytes);
    return file_read(file->file, root_offset, blocks, bytes, error);
}

static bool read_root(struct opening *opening, const struct block_frame *frame, struct error *error)
{
    struct hfile *file = opening->file;
    struct span payload;
    if (!unpack(opening, frame, &payload, error))
        return false;
    if (opening->trailer.root_count > 0) {
        file->root = block_take_root(&payload, opening->trailer.root_count, false,
                                     file->layout.is_meta, &file->index_bytes, error);
        if (file->root == NULL)
            return false;
        /* The first block's key is never shortened. */
        file->info.first_row = key_row(block_key(file->root, 0));
    }
    if (payload.len != (file->index_levels > 1 ? INDEX_MIDDLE_BYTES : 0) ||
        (file->root == NULL) != (file->info.last_row.len == 0))
        return error_damaged(error, "the root index disagrees with the trailer or the file info");
    if (file->index_levels > 1) {
        file->middle_leaf = load_index_handle(payload.ptr, BLOCK_INDEX);
        file->middle_slot = load_be32(payload.ptr + INDEX_HANDLE_BYTES);
    }
    return true;
}

static void adopt_file_info(struct hfile *file, const struct file_info *info)
{
    if (info->last_key.len > 0) {
        file->info.last_row = key_row(info->last_key.ptr);
        file->info.family = file->layout.family = key_family(info->last_key.ptr);
    }
    file->info.created_ms = info->created_ms;
    file->info.min_timestamp = info->min_timestamp;
    file->info.max_timestamp = info->max_timestamp;
    file->info.earliest_put_timestamp = info->earliest_put_timestamp;
    file->info.was_made_for_bulk_load = info->was_made_for_bulk_load;
    file->info.origin = info->origin;
    file->info.encoding = block_encoding_name(info->encoding);
    file->info.bloom = bloom_type_name(info->bloom);
    file->layout.has_tags = info->has_tags;
    file->layout.has_sequence_ids = info->has_sequence_ids;
    file->encoding = info->encoding;
    file->likely_cell_bytes = CELL_LENGTHS_BYTES + (size_t)info->average_value_bytes +
                              MAX(info->average_key_bytes, CELL_KEY_FIXED_BYTES);
    file->bloom.type = info->bloom;
    file->bloom.prefix_bytes = info->bloom_prefix_bytes;
    file->info.has_tags = info->has_tags && info->tags_bytes_max > 0;
    file->info.has_family_markers = info->family_delete_count > 0;
}

static bool read_file_info(struct opening *opening, struct error *error)
{
    struct hfile *file = opening->file;
    if (opening->trailer.file_info_offset != file->info.bytes - TRAILER_BYTES - opening->blocks.len)
        return error_damaged(error, "the file info is not where the trailer puts it");
    struct block_frame frame;
    struct span payload;
    struct file_info info;
    if (!take_frame(opening, TYPE_FILE_INFO, &frame, error) ||
        !unpack(opening, &frame, &payload, error) ||
        !file_info_parse(payload, &file->arena, &info, error))
        return false;
    adopt_file_info(file, &info);
    return true;
}

static bool read_bloom_head(struct opening *opening, struct error *error)
{
    while (opening->blocks.len > 0) {
        struct block_frame frame;
        struct span head;
        if (!block_frame_take(&opening->blocks, &frame, error))
            return false;
        if (frame.type == TYPE_BLOOM_HEAD)
            return unpack(opening, &frame, &head, error) &&
                   bloom_filter_open(opening->file, head, error);
    }
    return true;
}

static bool read_parts(struct opening *opening, struct error *error)
{
    struct block_frame root;
    struct block_frame meta_index;
    /* The file info comes first, since it tells if Dorsal lacks the encoding of the index. */
    return read_end(opening, error) && take_frame(opening, TYPE_ROOT_INDEX, &root, error) &&
           take_frame(opening, TYPE_ROOT_INDEX, &meta_index, error) &&
           read_file_info(opening, error) && read_root(opening, &root, error) &&
           read_bloom_head(opening, error);
}

struct hfile *hfile_open(struct file_system *fs, const char *path, struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return NULL;
    struct file *source = fs->open(fs, path, error);
    if (source == NULL)
        return NULL;

    struct hfile *file = memory_alloc_lines(1, sizeof *file);
    file->file = source;
    file->info.id = atomic_fetch_add(&last_file_id, 1) + 1;
    file->info.path = arena_format(&file->arena, "%s", path);
    file->info.bytes = status.bytes;

    struct opening opening = { .file = file };
    struct error cause;
    const bool is_open = read_parts(&opening, &cause);
    arena_release(&opening.scratch);
    if (is_open)
        return file;
    error_format(error, cause.kind, "cannot open the HFile %s: %s", path, cause.message);
    hfile_close(file);
    return NULL;
}

void hfile_close(struct hfile *file)
{
    file_close(file->file);
    free(file->root);
    free(file->bloom.chunk_index);
    arena_release(&file->arena);
    free(file);
}

bool hfile_middle_row(const struct hfile *file, struct arena *arena, struct span *row,
                      struct error *error)
{
    if (file->root == NULL) {
        *row = (struct span){ 0 };
        return true;
    }
    if (file->index_levels == 1) {
        *row = arena_copy(arena, key_row(block_key(file->root, file->root->count / 2)));
        return true;
    }
    size_t bytes;
    struct hfile_block *leaf = hfile_load_block(file, file->middle_leaf, 0, &bytes, error);
    if (leaf == NULL)
        return false;
    const bool is_sound = file->middle_slot < leaf->count;
    if (is_sound)
        *row = arena_copy(arena, key_row(block_key(leaf, file->middle_slot)));
    free(leaf);
    return is_sound ||
           error_damaged(error, "the middle key of %s is not in its index block", file->info.path);
}

const struct hfile_info *hfile_info(const struct hfile *file)
{
    return &file->info;
}

size_t hfile_resident_bytes(const struct hfile *file)
{
    return sizeof *file + file->index_bytes + file->arena.block_bytes;
}

const struct hfile_block *hfile_root_index(const struct hfile *file, uint32_t *levels)
{
    *levels = file->index_levels;
    return file->root;
}
