#include "regionstore/hfile/file_info.h"

#include "base/printable.h"
#include "base/proto/hfile.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/hfile/block_encoding.h"

#define AVERAGE_KEY_BYTES "hfile.AVG_KEY_LEN"
#define AVERAGE_VALUE_BYTES "hfile.AVG_VALUE_LEN"
#define BLOOM_PARAMETER "BLOOM_FILTER_PARAM"
#define BLOOM_TYPE "BLOOM_FILTER_TYPE"
#define BULK_LOAD_TIME "BULKLOAD_TIMESTAMP"
#define CELL_VERSION "KEY_VALUE_VERSION"
#define COMPACTION_EVENT "COMPACTION_EVENT_KEY"
#define CREATE_TIME "hfile.CREATE_TIME_TS"
#define DATA_ENCODING "DATA_BLOCK_ENCODING"
#define EARLIEST_PUT "EARLIEST_PUT_TS"
#define FAMILY_DELETE_COUNT "DELETE_FAMILY_COUNT"
#define INDEX_ENCODING "INDEX_BLOCK_ENCODING"
#define LAST_BLOOM_KEY "LAST_BLOOM_KEY"
#define LAST_KEY "hfile.LASTKEY"
#define MAJOR_COMPACTION "MAJOR_COMPACTION_KEY"
#define MAX_CELL_SEQUENCE_ID "MAX_MEMSTORE_TS_KEY"
#define MAX_SEQUENCE_ID "MAX_SEQ_ID_KEY"
#define TAGS_BYTES_MAX "hfile.MAX_TAGS_LEN"
#define TAGS_COMPRESSED "hfile.TAGS_COMPRESSED"
#define TIME_RANGE "TIMERANGE"

#define WRITTEN_ENTRIES_MAX 20
#define CELL_VERSION_WITH_SEQUENCE_IDS 1

static const char *const encoding_names[] = {
    [ENCODING_NONE] = "NONE",
    [ENCODING_PREFIX] = "PREFIX",
    [ENCODING_DIFF] = "DIFF",
    [ENCODING_FAST_DIFF] = "FAST_DIFF",
    [ENCODING_ROW_INDEX_V1] = "ROW_INDEX_V1",
};

static const char *const bloom_names[] = {
    [BLOOM_NONE] = "NONE",
    [BLOOM_ROW] = "ROW",
    [BLOOM_ROWCOL] = "ROWCOL",
    [BLOOM_ROW_PREFIX] = "ROWPREFIX_FIXED_LENGTH",
};

const char *block_encoding_name(enum block_encoding encoding)
{
    return encoding_names[encoding];
}

const char *bloom_type_name(enum bloom_type type)
{
    return bloom_names[type];
}

struct map_reader {
    const Pb__FileInfoProto *map;
    struct arena *arena;
    const char *malformed; /* The name of an entry whose value makes no sense. */
};

/* Empty if there is no such entry. */
static struct span get_bytes(const struct map_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->map->n_map_entry; i++) {
        const Pb__BytesBytesPair *entry = reader->map->map_entry[i];
        if (span_equal(span_of_binary(entry->first), span_of_text(name)))
            return span_of_binary(entry->second);
    }
    return (struct span){ 0 };
}

static uint64_t get_number(struct map_reader *reader, const char *name, size_t width_bytes,
                           uint64_t if_absent)
{
    const struct span value = get_bytes(reader, name);
    if (value.len == 0)
        return if_absent;
    if (value.len != width_bytes)
        reader->malformed = name;
    uint64_t number = 0;
    for (size_t i = 0; i < value.len; i++)
        number = number << 8 | value.ptr[i];
    return number;
}

/* The place of the value among the names, or count. The first name stands for an absent entry. */
static size_t find_name(struct span value, const char *const *names, size_t count)
{
    size_t i = 0;
    while (value.len > 0 && i < count && !span_equal(value, span_of_text(names[i])))
        i++;
    return i;
}

static void get_time_range(struct map_reader *reader, struct file_info *info)
{
    const struct span value = get_bytes(reader, TIME_RANGE);
    const Pb__TimeRangeTracker *range =
        protobuf_unpack_with_magic(&pb__time_range_tracker__descriptor, value, reader->arena);
    if (range != NULL) {
        info->min_timestamp = (int64_t)range->from;
        info->max_timestamp = (int64_t)range->to;
    } else if (value.len == 2 * sizeof(uint64_t)) {
        info->min_timestamp = (int64_t)load_be64(value.ptr);
        info->max_timestamp = (int64_t)load_be64(value.ptr + sizeof(uint64_t));
    } else if (value.len > 0) {
        reader->malformed = TIME_RANGE;
    }
}

static void get_replaced_names(struct map_reader *reader, struct arena *arena,
                               struct hfile_origin *origin)
{
    const struct span value = get_bytes(reader, COMPACTION_EVENT);
    if (value.len == 0)
        return;
    const Pb__CompactionEventTracker *event =
        protobuf_unpack_with_magic(&pb__compaction_event_tracker__descriptor, value, reader->arena);
    if (event == NULL) {
        reader->malformed = COMPACTION_EVENT;
        return;
    }
    const char **names = ARENA_NEW(arena, const char *, event->n_compacted_store_file);
    for (size_t i = 0; i < event->n_compacted_store_file; i++) {
        const struct span name = span_of_binary(event->compacted_store_file[i]);
        uint8_t *text = arena_alloc_zeroed(arena, name.len + 1);
        span_put(text, name);
        names[i] = (const char *)text;
    }
    origin->replaced_names = names;
    origin->replaced_count = event->n_compacted_store_file;
}

static bool get_encoding(struct map_reader *reader, struct file_info *info, struct error *error)
{
    const struct span data = get_bytes(reader, DATA_ENCODING);
    const size_t encoding = find_name(data, encoding_names, COUNT_OF(encoding_names));
    if (encoding == COUNT_OF(encoding_names))
        return error_set(error, ERROR_UNSUPPORTED_HFILE,
                         DATA_ENCODING " %s is not implemented in Dorsal", printable(data).text);
    info->encoding = (enum block_encoding)encoding;

    const struct span index = get_bytes(reader, INDEX_ENCODING);
    if (index.len > 0 && !span_equal(index, SPAN_LITERAL("NONE")))
        return error_set(error, ERROR_UNSUPPORTED_HFILE,
                         INDEX_ENCODING " %s is not implemented in Dorsal", printable(index).text);

    /* HBase also sets the flag where it changes nothing: in ROW_INDEX_V1, and without any tag. */
    if (get_number(reader, TAGS_COMPRESSED, 1, 0) != 0 && block_encoding_is_delta(info->encoding) &&
        info->tags_bytes_max > 0)
        return error_set(error, ERROR_UNSUPPORTED_HFILE,
                         "tag compression (COMPRESS_TAGS) is not implemented in Dorsal");
    return true;
}

static bool read_map(struct map_reader *reader, struct arena *arena, struct file_info *info,
                     struct error *error)
{
    const size_t bloom =
        find_name(get_bytes(reader, BLOOM_TYPE), bloom_names, COUNT_OF(bloom_names));
    *info = (struct file_info){
        .last_key = arena_copy(arena, get_bytes(reader, LAST_KEY)),
        .average_key_bytes = (uint32_t)get_number(reader, AVERAGE_KEY_BYTES, 4, 0),
        .average_value_bytes = (uint32_t)get_number(reader, AVERAGE_VALUE_BYTES, 4, 0),
        .has_tags = get_bytes(reader, TAGS_BYTES_MAX).len > 0,
        .tags_bytes_max = (uint32_t)get_number(reader, TAGS_BYTES_MAX, 4, 0),
        .has_sequence_ids =
            get_number(reader, CELL_VERSION, 4, 0) == CELL_VERSION_WITH_SEQUENCE_IDS,
        /* A filter only saves work, so one of an unknown type is left unused. */
        .bloom = bloom < COUNT_OF(bloom_names) ? (enum bloom_type)bloom : BLOOM_NONE,
        .family_delete_count = get_number(reader, FAMILY_DELETE_COUNT, 8, UINT64_MAX),
        .created_ms = (int64_t)get_number(reader, CREATE_TIME, 8, 0),
        .min_timestamp = INT64_MIN,
        .max_timestamp = INT64_MAX,
        .earliest_put_timestamp = (int64_t)get_number(reader, EARLIEST_PUT, 8, (uint64_t)INT64_MIN),
        .was_made_for_bulk_load = get_bytes(reader, BULK_LOAD_TIME).len > 0,
        .origin.is_from_major_compaction = get_number(reader, MAJOR_COMPACTION, 1, 0) != 0,
    };
    /* HBase writes -1 for "none", which must not order the file after all others. */
    const int64_t max_sequence_id = (int64_t)get_number(reader, MAX_SEQUENCE_ID, 8, 0);
    info->origin.max_sequence_id = (uint64_t)MAX(max_sequence_id, 0);
    if (info->bloom == BLOOM_ROW_PREFIX)
        info->bloom_prefix_bytes = (uint32_t)get_number(reader, BLOOM_PARAMETER, 4, 0);
    if (info->last_key.len > 0 && !key_is_well_formed(info->last_key))
        reader->malformed = LAST_KEY;
    get_time_range(reader, info);
    get_replaced_names(reader, arena, &info->origin);
    if (!get_encoding(reader, info, error))
        return false;
    return reader->malformed == NULL ||
           error_damaged(error, "%s in the file info is malformed", reader->malformed);
}

bool file_info_parse(struct span payload, struct arena *arena, struct file_info *info,
                     struct error *error)
{
    struct arena scratch = { 0 };
    struct map_reader reader = { .arena = &scratch };
    struct span magic;
    struct span packed;
    if (span_take(&payload, PROTOBUF_MAGIC.len, &magic) && span_equal(magic, PROTOBUF_MAGIC) &&
        span_take_delimited(&payload, &packed))
        reader.map = protobuf_unpack(&pb__file_info_proto__descriptor, packed, &scratch);
    const bool is_sound = reader.map != NULL ? read_map(&reader, arena, info, error)
                                             : error_damaged(error, "the file info is malformed");
    arena_release(&scratch);
    return is_sound;
}

struct map_writer {
    Pb__BytesBytesPair *entries[WRITTEN_ENTRIES_MAX];
    size_t count;
    struct arena arena;
};

static void add_bytes(struct map_writer *writer, const char *name, struct span value)
{
    assert(writer->count < WRITTEN_ENTRIES_MAX);
    Pb__BytesBytesPair *entry = protobuf_new(&pb__bytes_bytes_pair__descriptor, &writer->arena);
    entry->first = binary_of_span(span_of_text(name));
    entry->second = binary_of_span(arena_copy(&writer->arena, value));
    writer->entries[writer->count++] = entry;
}

static void add_number(struct map_writer *writer, const char *name, size_t width_bytes,
                       uint64_t number)
{
    uint8_t bytes[sizeof number];
    add_bytes(writer, name, span_of(put_be64(bytes, number) - width_bytes, width_bytes));
}

static void add_origin(struct map_writer *writer, const struct hfile_origin *origin)
{
    add_number(writer, MAX_SEQUENCE_ID, 8, origin->max_sequence_id);
    add_number(writer, MAJOR_COMPACTION, 1, origin->is_from_major_compaction ? UINT8_MAX : 0);
    Pb__CompactionEventTracker event = PB__COMPACTION_EVENT_TRACKER__INIT;
    event.n_compacted_store_file = origin->replaced_count;
    event.compacted_store_file =
        ARENA_NEW(&writer->arena, ProtobufCBinaryData, origin->replaced_count);
    for (size_t i = 0; i < origin->replaced_count; i++)
        event.compacted_store_file[i] = binary_of_span(span_of_text(origin->replaced_names[i]));
    add_bytes(writer, COMPACTION_EVENT, protobuf_pack_with_magic(&event.base, &writer->arena));
}

void file_info_append(const struct file_info *info, struct buffer *out)
{
    struct map_writer writer = { 0 };
    if (info->last_key.len > 0)
        add_bytes(&writer, LAST_KEY, info->last_key);
    add_number(&writer, AVERAGE_KEY_BYTES, 4, info->average_key_bytes);
    add_number(&writer, AVERAGE_VALUE_BYTES, 4, info->average_value_bytes);
    if (info->has_tags) {
        add_number(&writer, TAGS_BYTES_MAX, 4, info->tags_bytes_max);
        add_number(&writer, TAGS_COMPRESSED, 1, 0);
    }
    if (info->has_sequence_ids) {
        add_number(&writer, CELL_VERSION, 4, CELL_VERSION_WITH_SEQUENCE_IDS);
        add_number(&writer, MAX_CELL_SEQUENCE_ID, 8, info->max_cell_sequence_id);
    }
    add_bytes(&writer, DATA_ENCODING, span_of_text(encoding_names[info->encoding]));
    if (info->bloom != BLOOM_NONE) {
        add_bytes(&writer, BLOOM_TYPE, span_of_text(bloom_names[info->bloom]));
        add_bytes(&writer, LAST_BLOOM_KEY, info->last_bloom_key);
    }
    if (info->bloom == BLOOM_ROW_PREFIX)
        add_number(&writer, BLOOM_PARAMETER, 4, info->bloom_prefix_bytes);
    add_number(&writer, FAMILY_DELETE_COUNT, 8, info->family_delete_count);
    add_number(&writer, CREATE_TIME, 8, (uint64_t)info->created_ms);
    add_number(&writer, EARLIEST_PUT, 8, (uint64_t)info->earliest_put_timestamp);
    uint8_t range[2 * sizeof(uint64_t)];
    put_be64(put_be64(range, (uint64_t)info->min_timestamp), (uint64_t)info->max_timestamp);
    add_bytes(&writer, TIME_RANGE, span_of(range, sizeof range));
    add_origin(&writer, &info->origin);

    Pb__FileInfoProto map = PB__FILE_INFO_PROTO__INIT;
    map.n_map_entry = writer.count;
    map.map_entry = writer.entries;
    buffer_append(out, PROTOBUF_MAGIC);
    protobuf_append_delimited(out, &map.base);
    arena_release(&writer.arena);
}
