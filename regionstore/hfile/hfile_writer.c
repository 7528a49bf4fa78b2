#include "regionstore/hfile/hfile_writer.h"

#include <stdlib.h>

#include "base/printable.h"
#include "regionstore/hfile/block_encoding.h"
#include "regionstore/hfile/bloom_writer.h"
#include "regionstore/hfile/file_info.h"
#include "regionstore/hfile/index_writer.h"
#include "regionstore/row_key.h"

#define DEFAULT_BLOCK_BYTES (64 * KIB)
#define DEFAULT_INDEX_BLOCK_BYTES (128 * KIB)
#define BLOOM_CHUNK_BYTES_MIN 16

/* How a cell's key differs from the one before. Each implies those above it. */
enum key_change {
    SAME_KEY,
    NEW_VERSION,
    NEW_COLUMN,
    NEW_ROW,
};

struct hfile_writer {
    char *path;
    size_t block_bytes;
    struct cell_layout layout;

    struct buffer cells; /* Of the open data block, plain. It is empty only before the first. */
    size_t last_cell_at;
    struct buffer index_key; /* Of that block. */
    struct buffer scratch;
    bool row_has_family_delete;
    uint64_t key_bytes;
    uint64_t value_bytes;

    struct block_writer blocks;
    struct index_writer index;
    struct bloom_writer bloom;
    struct bloom_writer family_delete_bloom;
    struct file_info info;
    struct trailer trailer;
};

static enum bloom_type usable_bloom(const struct hfile_writer_options *options)
{
    /* HBase searches a filter of bare rows bytewise, and so would miss some of meta's. */
    const enum bloom_type type = options->format.bloom;
    if ((options->is_meta && type != BLOOM_ROWCOL) ||
        (type == BLOOM_ROW_PREFIX && options->format.bloom_prefix_bytes == 0))
        return BLOOM_NONE;
    return type;
}

static void set_up_blooms(struct hfile_writer *writer)
{
    uint32_t chunk_bytes = BLOOM_CHUNK_BYTES_MIN;
    while (chunk_bytes * 2 <= MIN(writer->index.block_bytes, DEFAULT_INDEX_BLOCK_BYTES))
        chunk_bytes *= 2;
    writer->bloom = writer->family_delete_bloom = (struct bloom_writer){
        .blocks = &writer->blocks,
        .chunk_bytes = chunk_bytes,
        .comparator = "",
    };
    if (writer->info.bloom == BLOOM_ROWCOL)
        writer->bloom.comparator = writer->layout.is_meta
                                       ? "org.apache.hadoop.hbase.MetaCellComparator"
                                       : "org.apache.hadoop.hbase.CellComparatorImpl";
}

struct hfile_writer *hfile_writer_create(struct file_system *fs, const char *path,
                                         const struct hfile_writer_options *options,
                                         struct error *error)
{
    struct file *file = fs->create(fs, path, error);
    if (file == NULL)
        return NULL;
    const struct hfile_options *format = &options->format;
    struct hfile_writer *writer = memory_alloc(1, sizeof *writer);
    writer->path = memory_copy(span_of_text(path));
    writer->block_bytes = format->block_bytes == 0 ? DEFAULT_BLOCK_BYTES
                                                   : MIN(format->block_bytes, BLOCK_BYTES_MAX / 8);
    writer->layout = (struct cell_layout){
        .has_tags = options->has_tags,
        .has_sequence_ids = true,
        .is_meta = options->is_meta,
    };
    writer->blocks.file = file;
    writer->blocks.codec = format->codec;
    writer->blocks.frames_zstd_in_blocks = options->frames_zstd_in_blocks;
    writer->index.blocks = &writer->blocks;
    writer->index.block_bytes =
        options->index_block_bytes == 0 ? DEFAULT_INDEX_BLOCK_BYTES : options->index_block_bytes;
    writer->info = (struct file_info){
        .has_tags = options->has_tags,
        .has_sequence_ids = true,
        .encoding = format->encoding,
        .bloom = usable_bloom(options),
        .bloom_prefix_bytes = format->bloom_prefix_bytes,
        .created_ms = options->created_ms,
        .min_timestamp = INT64_MAX,
        .max_timestamp = -1,
        .earliest_put_timestamp = INT64_MAX,
    };
    writer->trailer = (struct trailer){
        .is_meta = options->is_meta,
        .codec = format->codec,
        .first_data_offset = UINT64_MAX,
        .last_data_offset = UINT64_MAX,
    };
    set_up_blooms(writer);
    return writer;
}

static struct span last_key(const struct hfile_writer *writer)
{
    return plain_cell_key(buffer_span(&writer->cells).ptr + writer->last_cell_at);
}

static struct span set_key(struct buffer *buffer, const struct cell *cell)
{
    buffer_truncate(buffer, 0);
    put_key(buffer_extend(buffer, cell_key_bytes(cell)), cell);
    return buffer_span(buffer);
}

static bool write_data_block(struct hfile_writer *writer, struct error *error)
{
    struct span payload = buffer_span(&writer->cells);
    enum block_type type = TYPE_DATA;
    if (payload.len > BLOCK_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "a block of %s would be over %zu MiB",
                         writer->path, BLOCK_BYTES_MAX / MIB);
    if (writer->info.encoding != ENCODING_NONE) {
        buffer_truncate(&writer->scratch, 0);
        block_encode(writer->info.encoding, &writer->layout, payload, &writer->scratch);
        payload = buffer_span(&writer->scratch);
        type = TYPE_ENCODED_DATA;
    }
    if (!block_writer_add(&writer->blocks, type, payload, error))
        return false;
    const struct block_handle handle = writer->blocks.last_of_type[type];
    writer->trailer.first_data_offset = MIN(writer->trailer.first_data_offset, handle.offset);
    writer->trailer.last_data_offset = handle.offset;
    return index_writer_add(&writer->index, handle, buffer_span(&writer->index_key), error);
}

/* A short key between two cells, so that a seek to the start of a row or column finds its block. */
static struct cell separator(const struct hfile_writer *writer, const struct cell *last,
                             const struct cell *next, enum key_change change)
{
    if (writer->layout.is_meta || change == NEW_VERSION)
        return *next;
    if (change == NEW_ROW) {
        const size_t bytes = shared_prefix_bytes(last->row, next->row) + 1;
        return first_on_column(span_of(next->row.ptr, bytes), (struct span){ 0 });
    }
    const size_t bytes = shared_prefix_bytes(last->qualifier, next->qualifier) + 1;
    struct cell key = first_on_column(next->row, span_of(next->qualifier.ptr, bytes));
    key.family = next->family;
    return key;
}

static bool refuse(const struct hfile_writer *writer, const struct cell *cell, const char *fault,
                   struct error *error)
{
    return error_set(error, ERROR_DO_NOT_RETRY, "cannot write %s: a cell of row %s %s",
                     writer->path, printable(cell->row).text, fault);
}

/* Refuses what would make a file that cannot be read back. */
static bool check_cell(const struct hfile_writer *writer, const struct cell *cell,
                       struct error *error)
{
    if (cell->row.len == 0 || cell->row.len > ROW_BYTES_MAX ||
        cell->family.len > FAMILY_BYTES_MAX || !cell_type_is_known(cell->type))
        return refuse(writer, cell, "has a malformed key", error);
    if (cell->tags.len > (writer->layout.has_tags ? UINT16_MAX : 0))
        return refuse(writer, cell, "has tags that the file has no room for", error);
    return true;
}

static bool find_change(const struct hfile_writer *writer, const struct cell *last,
                        const struct cell *cell, enum key_change *change, struct error *error)
{
    int order = row_compare(writer->layout.is_meta, last->row, cell->row);
    *change = NEW_ROW;
    if (order == 0) {
        order = span_compare(last->qualifier, cell->qualifier);
        *change = NEW_COLUMN;
    }
    if (order == 0) {
        const struct cell_position position = { cell->qualifier, cell->timestamp, cell->type, 0 };
        order = cell_compare_to_position(last, &position);
        *change = order == 0 ? SAME_KEY : NEW_VERSION;
    }
    if (order > 0)
        return refuse(writer, cell, "is out of order", error);
    return span_equal(last->family, cell->family) ||
           refuse(writer, cell, "is of another family", error);
}

/* It lasts until the scratch buffer is next used. */
static struct span bloom_key(struct hfile_writer *writer, const struct cell *cell)
{
    if (writer->info.bloom == BLOOM_ROWCOL) {
        const struct cell first = first_on_column(cell->row, cell->qualifier);
        return set_key(&writer->scratch, &first);
    }
    if (writer->info.bloom == BLOOM_ROW_PREFIX)
        return span_of(cell->row.ptr, MIN(cell->row.len, writer->info.bloom_prefix_bytes));
    return cell->row;
}

static bool has_new_bloom_key(struct hfile_writer *writer, const struct cell *last,
                              const struct cell *cell, enum key_change change)
{
    switch (writer->info.bloom) {
    case BLOOM_ROW:
        return change == NEW_ROW;
    case BLOOM_ROWCOL:
        return change >= NEW_COLUMN;
    case BLOOM_ROW_PREFIX:
        return change == NEW_ROW && !span_equal(bloom_key(writer, last), bloom_key(writer, cell));
    case BLOOM_NONE:
        break;
    }
    return false;
}

/* HBase skips the start of a row unless the count, and the filter if there is one, admit it. */
static bool note_family_delete(struct hfile_writer *writer, struct span row, struct error *error)
{
    writer->info.family_delete_count++;
    if (writer->row_has_family_delete || writer->info.bloom == BLOOM_ROWCOL ||
        writer->layout.is_meta)
        return true;
    writer->row_has_family_delete = true;
    return bloom_writer_add(&writer->family_delete_bloom, row, error);
}

static void count_cell(struct hfile_writer *writer, const struct cell *cell, uint64_t sequence_id)
{
    struct file_info *info = &writer->info;
    writer->trailer.cell_count++;
    writer->key_bytes += cell_key_bytes(cell);
    writer->value_bytes += cell->value.len;
    info->tags_bytes_max = MAX(info->tags_bytes_max, (uint32_t)cell->tags.len);
    info->max_cell_sequence_id = MAX(info->max_cell_sequence_id, sequence_id);
    info->min_timestamp = MIN(info->min_timestamp, cell->timestamp);
    info->max_timestamp = MAX(info->max_timestamp, cell->timestamp);
    if (cell->type == CELL_PUT)
        info->earliest_put_timestamp = MIN(info->earliest_put_timestamp, cell->timestamp);
    /* These hide all earlier times, so a read of any of those needs the file. */
    if (cell->type == CELL_DELETE_COLUMN || cell->type == CELL_DELETE_FAMILY)
        info->min_timestamp = MIN(info->min_timestamp, 0);
}

static void append_cell(struct hfile_writer *writer, const struct cell *cell, uint64_t sequence_id)
{
    const size_t key_bytes = cell_key_bytes(cell);
    writer->last_cell_at = buffer_length(&writer->cells);
    uint8_t *out =
        buffer_reserve(&writer->cells, CELL_LENGTHS_BYTES + key_bytes + cell->value.len +
                                           sizeof(uint16_t) + cell->tags.len + VLONG_BYTES_MAX);
    out = put_be32(put_be32(out, (uint32_t)key_bytes), (uint32_t)cell->value.len);
    out = span_put(put_key(out, cell), cell->value);
    if (writer->layout.has_tags)
        out = span_put(put_be16(out, (uint16_t)cell->tags.len), cell->tags);
    buffer_commit(&writer->cells, put_vlong(out, sequence_id));
}

bool hfile_writer_add(struct hfile_writer *writer, const struct cell *cell, uint64_t sequence_id,
                      struct error *error)
{
    if (!check_cell(writer, cell, error))
        return false;
    struct cell last;
    enum key_change change = NEW_ROW;
    if (writer->trailer.cell_count == 0) {
        last.row = (struct span){ 0 };
        set_key(&writer->index_key, cell);
    } else {
        key_decode(last_key(writer), &last);
        if (!find_change(writer, &last, cell, &change, error))
            return false;
    }
    const bool is_new_to_bloom = has_new_bloom_key(writer, &last, cell, change);

    /* No index key could part two equal keys. */
    if (buffer_length(&writer->cells) >= writer->block_bytes && change != SAME_KEY) {
        if (!write_data_block(writer, error))
            return false;
        const struct cell key = separator(writer, &last, cell, change);
        set_key(&writer->index_key, &key);
        buffer_truncate(&writer->cells, 0);
    }
    append_cell(writer, cell, sequence_id);
    count_cell(writer, cell, sequence_id);

    if (change == NEW_ROW)
        writer->row_has_family_delete = false;
    if (cell_type_is_family_marker(cell->type) && !note_family_delete(writer, cell->row, error))
        return false;
    return !is_new_to_bloom || bloom_writer_add(&writer->bloom, bloom_key(writer, cell), error);
}

static bool write_file_info(struct hfile_writer *writer, const struct hfile_origin *origin,
                            struct error *error)
{
    struct file_info *info = &writer->info;
    const uint64_t cell_count = writer->trailer.cell_count;
    info->origin = *origin;
    if (cell_count == 0) {
        info->bloom = BLOOM_NONE;
    } else {
        struct cell last;
        info->last_key = last_key(writer);
        key_decode(info->last_key, &last);
        info->last_bloom_key = bloom_key(writer, &last);
        info->average_key_bytes = (uint32_t)(writer->key_bytes / cell_count);
        info->average_value_bytes = (uint32_t)(writer->value_bytes / cell_count);
    }
    struct buffer payload = { 0 };
    file_info_append(info, &payload);
    writer->trailer.file_info_offset = block_writer_offset(&writer->blocks);
    const bool is_written =
        block_writer_add(&writer->blocks, TYPE_FILE_INFO, buffer_span(&payload), error);
    buffer_release(&payload);
    return is_written;
}

static bool write_end(struct hfile_writer *writer, const struct hfile_origin *origin,
                      struct error *error)
{
    const struct span empty_meta_index = SPAN_LITERAL("");
    if ((writer->trailer.cell_count > 0 && !write_data_block(writer, error)) ||
        !bloom_writer_write_last_chunk(&writer->bloom, error) ||
        !bloom_writer_write_last_chunk(&writer->family_delete_bloom, error) ||
        !index_writer_finish(&writer->index, &writer->trailer, error) ||
        !block_writer_add(&writer->blocks, TYPE_ROOT_INDEX, empty_meta_index, error) ||
        !write_file_info(writer, origin, error) ||
        !bloom_writer_write_head(&writer->bloom, TYPE_BLOOM_HEAD, error) ||
        !bloom_writer_write_head(&writer->family_delete_bloom, TYPE_DELETE_BLOOM_HEAD, error))
        return false;
    writer->trailer.uncompressed_bytes = writer->blocks.uncompressed_bytes + TRAILER_BYTES;
    trailer_append(&writer->trailer, &writer->blocks.pending);
    return block_writer_sync(&writer->blocks, error);
}

bool hfile_writer_finish(struct hfile_writer *writer, const struct hfile_origin *origin,
                         struct error *error)
{
    const bool is_complete = write_end(writer, origin, error);
    hfile_writer_abandon(writer);
    return is_complete;
}

void hfile_writer_abandon(struct hfile_writer *writer)
{
    bloom_writer_release(&writer->family_delete_bloom);
    bloom_writer_release(&writer->bloom);
    index_writer_release(&writer->index);
    block_writer_release(&writer->blocks);
    buffer_release(&writer->scratch);
    buffer_release(&writer->index_key);
    buffer_release(&writer->cells);
    free(writer->path);
    free(writer);
}
