#include "regionstore/hfile/trailer.h"

#include "base/printable.h"
#include "base/proto/hfile.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/hfile/block_frame.h"
#include "regionstore/hfile/hfile.h"

#define TRAILER_MAGIC SPAN_LITERAL("TRABLK\"$")
#define MAJOR_VERSION 3
#define MINOR_VERSION 3
#define VERSION_AT (TRAILER_BYTES - sizeof(uint32_t))
#define HBASE_PACKAGE "org.apache.hadoop.hbase."

/* By the number in the trailer. */
static const struct {
    const char *name;
    bool is_implemented;
    enum block_codec codec;
} codecs[] = {
    { .name = "LZO" },
    { "GZ", true, CODEC_GZ },
    { "NONE", true, CODEC_NONE },
    { "SNAPPY", true, CODEC_SNAPPY },
    { "LZ4", true, CODEC_LZ4 },
    { .name = "BZIP2" },
    { "ZSTD", true, CODEC_ZSTD },
    { .name = "LZMA" },
    { .name = "BROTLI" },
};

/* The first two are the ones to write: every release of HBase knows them. */
static const struct {
    const char *class_name;
    bool is_meta;
} comparators[] = {
    { HBASE_PACKAGE "KeyValue$KVComparator", false },
    { HBASE_PACKAGE "KeyValue$MetaComparator", true },
    { HBASE_PACKAGE "CellComparator", false },
    { HBASE_PACKAGE "CellComparatorImpl", false },
    { HBASE_PACKAGE "InnerStoreCellComparator", false },
    { HBASE_PACKAGE "CellComparator$MetaCellComparator", true },
    { HBASE_PACKAGE "CellComparatorImpl$MetaCellComparator", true },
    { HBASE_PACKAGE "MetaCellComparator", true },
};

const char *block_codec_name(enum block_codec codec)
{
    size_t number = 0;
    while (!codecs[number].is_implemented || codecs[number].codec != codec)
        number++;
    return codecs[number].name;
}

static bool parse_codec(uint32_t number, struct trailer *trailer, struct error *error)
{
    if (number >= COUNT_OF(codecs))
        return error_damaged(error, "the trailer has the unknown codec %u", number);
    if (!codecs[number].is_implemented)
        return error_set(error, ERROR_UNSUPPORTED_HFILE,
                         "%s compression is not implemented in Dorsal", codecs[number].name);
    trailer->codec = codecs[number].codec;
    return true;
}

static bool parse_comparator(const char *class_name, struct trailer *trailer, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(comparators); i++) {
        if (strcmp(class_name, comparators[i].class_name) == 0) {
            trailer->is_meta = comparators[i].is_meta;
            return true;
        }
    }
    return error_set(error, ERROR_UNSUPPORTED_HFILE,
                     "the comparator %s is not implemented in Dorsal",
                     printable(span_of_text(class_name)).text);
}

static bool parse_message(const Pb__FileTrailerProto *message, struct trailer *trailer,
                          struct error *error)
{
    if (message == NULL || !message->has_load_on_open_data_offset ||
        !message->has_file_info_offset || !message->has_data_index_count ||
        !message->has_entry_count || !message->has_compression_codec ||
        message->comparator_class_name == NULL || message->num_data_index_levels == 0 ||
        message->num_data_index_levels > HFILE_INDEX_LEVELS_MAX ||
        (message->entry_count == 0) != (message->data_index_count == 0))
        return error_damaged(error, "the trailer is malformed");
    if (message->has_encryption_key)
        return error_set(error, ERROR_UNSUPPORTED_HFILE, "encryption is not implemented in Dorsal");
    *trailer = (struct trailer){
        .root_offset = message->load_on_open_data_offset,
        .file_info_offset = message->file_info_offset,
        .root_count = message->data_index_count,
        .index_levels = message->num_data_index_levels,
        .cell_count = message->entry_count,
    };
    return parse_codec(message->compression_codec, trailer, error) &&
           parse_comparator(message->comparator_class_name, trailer, error);
}

bool trailer_parse(const uint8_t bytes[TRAILER_BYTES], struct trailer *trailer, struct error *error)
{
    const uint32_t major_version = load_be32(bytes + VERSION_AT) & 0xffffff;
    if (major_version == 1 || major_version == 2)
        return error_set(error, ERROR_UNSUPPORTED_HFILE,
                         "HFile version %u is not implemented in Dorsal", major_version);
    struct span in = span_after(span_of(bytes, VERSION_AT), TRAILER_MAGIC.len);
    struct span packed;
    if (major_version != MAJOR_VERSION || bytes[VERSION_AT] > MINOR_VERSION ||
        !span_starts_with(span_of(bytes, VERSION_AT), TRAILER_MAGIC) ||
        !span_take_delimited(&in, &packed))
        return error_damaged(error, "it does not end in a trailer of version 3");

    struct arena arena = { 0 };
    const bool is_sound = parse_message(
        protobuf_unpack(&pb__file_trailer_proto__descriptor, packed, &arena), trailer, error);
    arena_release(&arena);
    return is_sound;
}

void trailer_append(const struct trailer *trailer, struct buffer *out)
{
    Pb__FileTrailerProto message = PB__FILE_TRAILER_PROTO__INIT;
    message.has_file_info_offset = message.has_load_on_open_data_offset = true;
    message.has_uncompressed_data_index_size = message.has_total_uncompressed_bytes = true;
    message.has_data_index_count = message.has_meta_index_count = message.has_entry_count = true;
    message.has_num_data_index_levels = message.has_compression_codec = true;
    message.has_first_data_block_offset = message.has_last_data_block_offset = true;
    message.file_info_offset = trailer->file_info_offset;
    message.load_on_open_data_offset = trailer->root_offset;
    message.uncompressed_data_index_size = trailer->index_payload_bytes;
    message.total_uncompressed_bytes = trailer->uncompressed_bytes;
    message.data_index_count = trailer->root_count;
    message.entry_count = trailer->cell_count;
    message.num_data_index_levels = trailer->index_levels;
    message.first_data_block_offset = trailer->first_data_offset;
    message.last_data_block_offset = trailer->last_data_offset;
    message.comparator_class_name = (char *)comparators[trailer->is_meta].class_name;
    for (uint32_t i = 0; i < COUNT_OF(codecs); i++) {
        if (codecs[i].is_implemented && codecs[i].codec == trailer->codec)
            message.compression_codec = i;
    }

    const size_t start = buffer_length(out);
    buffer_append(out, TRAILER_MAGIC);
    protobuf_append_delimited(out, &message.base);
    const size_t padding_bytes = start + VERSION_AT - buffer_length(out);
    memset(buffer_extend(out, padding_bytes), 0, padding_bytes);
    put_be32(buffer_extend(out, sizeof(uint32_t)), MINOR_VERSION << 24 | MAJOR_VERSION);
}
