/*
 * A crash can cut a file anywhere, or leave zeros from any byte to its end. So
 * the reader first finds where the file's data ends, not counting final zeros.
 * Whatever fails to parse is a tail if the data ends inside it, and damage if
 * the data goes on.
 *
 * The header decides, for the whole file, whether entries must be sealed. To
 * pass one of Dorsal's entries as HBase's, damage would have to forge both
 * another header and an entry without a seal.
 */
#include "regionstore/wal/wal_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/log.h"
#include "base/printable.h"
#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/wal/wal_format.h"

#define WINDOW_BYTES (256 * KIB)
#define TAIL_STEP_BYTES (4 * KIB)
#define HEADER_BYTES_MAX (16 * KIB)
#define KEY_BYTES_MAX MIB
#define CELL_LENGTHS_BYTES (3 * sizeof(uint32_t))
#define CELL_TAGS_BYTES_MAX (sizeof(uint16_t) + UINT16_MAX)
#define MARKER_FAMILY SPAN_LITERAL("METAFAMILY")

struct wal_reader {
    struct wal_reader_options options;
    struct wal_summary summary;
    struct error error;
    bool has_failed; /* The error is set, and nothing more is read. */

    uint64_t file_bytes;
    uint64_t data_bytes; /* Without the final zeros. */
    bool is_sealed;
    uint64_t offset; /* Of what is being parsed. */

    uint8_t *window;
    size_t window_capacity;
    size_t window_bytes;
    uint64_t window_offset;
};

/* What was found at the reader's offset. */
struct finding {
    enum {
        SOUND,
        TAIL,
        DAMAGE
    } kind;
    size_t bytes;      /* Its length; for damage, 0 unless that can be trusted. */
    const char *fault; /* Of damage. */
};

static struct finding sound(size_t bytes)
{
    return (struct finding){ .kind = SOUND, .bytes = bytes };
}

static struct finding tail(void)
{
    return (struct finding){ .kind = TAIL };
}

static struct finding damage(const char *fault, size_t bytes)
{
    return (struct finding){ .kind = DAMAGE, .bytes = bytes, .fault = fault };
}

static void fill_window(struct wal_reader *reader, uint64_t offset, size_t bytes)
{
    if (bytes > reader->window_capacity) {
        free(reader->window);
        reader->window = memory_resize(NULL, bytes, 1);
        reader->window_capacity = bytes;
    }
    reader->window_offset = offset;
    reader->window_bytes = bytes;
    if (!reader->has_failed &&
        !file_read(reader->options.file, offset, reader->window, bytes, &reader->error))
        reader->has_failed = true;
    if (reader->has_failed)
        memset(reader->window, 0, bytes);
}

/* The file's bytes from that offset, fewer only where it ends. They last until the next look. */
static struct span look(struct wal_reader *reader, uint64_t offset, size_t bytes)
{
    if (offset >= reader->file_bytes)
        return SPAN_LITERAL("");
    const uint64_t left = reader->file_bytes - offset;
    bytes = MIN(bytes, left);
    /* Reading half as much again keeps it linear to look at an entry cell by cell. */
    if (offset < reader->window_offset ||
        offset + bytes > reader->window_offset + reader->window_bytes)
        fill_window(reader, offset, MIN(left, MAX(bytes + bytes / 2, WINDOW_BYTES)));
    return span_of(reader->window + (offset - reader->window_offset), bytes);
}

/* As look, at the reader's offset, and without the file's final zeros. */
static struct span look_at_data(struct wal_reader *reader, size_t bytes)
{
    const uint64_t left = reader->data_bytes - MIN(reader->offset, reader->data_bytes);
    return look(reader, reader->offset, MIN(bytes, left));
}

static void find_end_of_data(struct wal_reader *reader)
{
    for (uint64_t end = reader->file_bytes; end > 0 && !reader->has_failed;) {
        const size_t bytes = MIN(end, TAIL_STEP_BYTES);
        end -= bytes;
        fill_window(reader, end, bytes);
        reader->data_bytes = end + wal_without_final_zeros(span_of(reader->window, bytes)).len;
        if (reader->data_bytes > end)
            return;
    }
}

static bool has_head_at(struct wal_reader *reader, uint64_t offset)
{
    struct wal_head head;
    return wal_decode_head(look(reader, offset, WAL_HEAD_BYTES_MAX), offset, &head) == WAL_HEAD_OK;
}

static void refuse(struct wal_reader *reader, const char *what, const char *name)
{
    reader->has_failed = true;
    error_format(&reader->error, ERROR_DO_NOT_RETRY,
                 "cannot replay the WAL %s: %s%s is not implemented in Dorsal",
                 reader->options.path, what, printable(span_of_text(name)).text);
}

/* These are not damage, so skipping errors does not get past them. */
static void refuse_unreadable_cells(struct wal_reader *reader, const Pb__WALHeader *header)
{
    const char *codec = header->cell_codec_cls_name;
    if (header->has_encryption_key)
        refuse(reader, "WAL encryption", "");
    else if (header->has_compression)
        refuse(reader, "WAL compression", "");
    else if (codec != NULL && strcmp(codec, WAL_CELL_CODEC) != 0)
        refuse(reader, "the cell codec ", codec);
}

static struct finding parse_stock_header(struct wal_reader *reader)
{
    const struct span start = look(reader, 0, HEADER_BYTES_MAX);
    const struct span magic = look_at_data(reader, WAL_MAGIC.len);
    if (!span_starts_with(WAL_MAGIC, magic))
        return damage("it does not start as a WAL does", 0);
    struct span rest = span_after(start, magic.len);
    uint64_t header_bytes;
    if (magic.len < WAL_MAGIC.len || rest.len == 0)
        return tail();
    if (!span_take_varint(&rest, &header_bytes))
        return rest.len < VARINT_BYTES_MAX ? tail() : damage("the header is malformed", 0);
    const size_t before_bytes = start.len - rest.len;
    if (header_bytes > HEADER_BYTES_MAX - before_bytes)
        return damage("the header is too long", 0);
    if (before_bytes + header_bytes > reader->data_bytes + 1)
        return tail(); /* A sound header may end in one zero: a flag that is false. */

    struct arena arena = { 0 };
    const Pb__WALHeader *header =
        header_bytes > rest.len
            ? NULL
            : protobuf_unpack(&pb__walheader__descriptor, span_of(rest.ptr, header_bytes), &arena);
    const bool is_sound = header != NULL && !header->has_dorsal_is_sealed;
    const bool is_last = before_bytes + header_bytes >= reader->data_bytes;
    if (is_sound && !is_last)
        refuse_unreadable_cells(reader, header);
    arena_release(&arena);
    if (is_sound)
        return sound(before_bytes + header_bytes);
    return is_last ? tail() : damage("the header is malformed", 0);
}

static struct finding parse_header(struct wal_reader *reader)
{
    struct buffer own = { 0 };
    wal_encode_header(&own);
    const size_t own_bytes = buffer_length(&own);
    const bool is_own = span_equal(look(reader, 0, own_bytes), buffer_span(&own));
    buffer_release(&own);

    reader->is_sealed = is_own || has_head_at(reader, own_bytes);
    if (!reader->is_sealed)
        return parse_stock_header(reader);
    return is_own ? sound(own_bytes) : damage("the header is malformed", own_bytes);
}

static bool cells_decode(const struct wal_entry *entry)
{
    struct span rest = entry->cells;
    struct cell cell;
    for (uint32_t i = 0; i < entry->cell_count; i++) {
        if (!cell_decode(&rest, &cell))
            return false;
    }
    return rest.len == 0;
}

static struct finding parse_sealed_entry(struct wal_reader *reader, struct wal_entry *entry)
{
    struct wal_head head;
    switch (wal_decode_head(look_at_data(reader, WAL_HEAD_BYTES_MAX), reader->offset, &head)) {
    case WAL_HEAD_INCOMPLETE:
        return tail();
    case WAL_HEAD_BAD:
        return damage("an entry's length fails its checksum", 0);
    case WAL_HEAD_OK:
        break;
    }
    const uint64_t end = reader->offset + head.entry_bytes;
    if (end > reader->file_bytes || end - head.final_zero_bytes > reader->data_bytes)
        return tail();

    const struct span bytes = look(reader, reader->offset, head.entry_bytes);
    if (!wal_body_is_intact(&head, bytes))
        return damage("an entry fails its checksum", head.entry_bytes);
    if (!wal_decode_key(span_after(span_of(bytes.ptr, head.key_bytes), head.head_bytes), entry))
        return damage("an entry's key is malformed", head.entry_bytes);
    entry->cells = span_after(bytes, head.key_bytes);
    if (!cells_decode(entry))
        return damage("an entry's cells are malformed", head.entry_bytes);
    return sound(head.entry_bytes);
}

/* For one of HBase's entries that does not parse within its first bytes. */
static struct finding tail_or_damage(struct wal_reader *reader, size_t bytes, const char *fault)
{
    const uint64_t trailer_offset = reader->file_bytes - MIN(reader->file_bytes, WAL_TRAILER.len);
    const bool was_closed = span_equal(look(reader, trailer_offset, WAL_TRAILER.len), WAL_TRAILER);
    return reader->offset + bytes > reader->data_bytes && !was_closed ? tail() : damage(fault, 0);
}

/* Finds the end of cells that start that far into the entry. */
static struct finding measure_stock_cells(struct wal_reader *reader, size_t bytes,
                                          uint32_t cell_count)
{
    const char *fault = "an entry's cells are malformed";
    const size_t bytes_max = bytes + WAL_CELLS_BYTES_MAX;
    for (uint32_t i = 0; i < cell_count; i++) {
        const struct span seen = look(reader, reader->offset, bytes + CELL_LENGTHS_BYTES);
        if (seen.len < bytes + CELL_LENGTHS_BYTES)
            return tail_or_damage(reader, bytes + CELL_LENGTHS_BYTES, fault);

        /* The three lengths must agree, which catches most damage to one of them. */
        const uint8_t *lengths = seen.ptr + bytes;
        const size_t cell_bytes = sizeof(uint32_t) + load_be32(lengths);
        const size_t untagged_bytes = CELL_LENGTHS_BYTES + load_be32(lengths + sizeof(uint32_t)) +
                                      load_be32(lengths + 2 * sizeof(uint32_t));
        if (cell_bytes < untagged_bytes || cell_bytes > untagged_bytes + CELL_TAGS_BYTES_MAX ||
            bytes + cell_bytes > bytes_max)
            return tail_or_damage(reader, bytes + CELL_LENGTHS_BYTES, fault);
        bytes += cell_bytes;
    }
    return sound(bytes);
}

static struct finding parse_stock_entry(struct wal_reader *reader, struct wal_entry *entry)
{
    const char *fault = "an entry's key is malformed";
    const struct span start = look(reader, reader->offset, VARINT_BYTES_MAX);
    struct span rest = start;
    uint64_t fields_bytes;
    if (!span_take_varint(&rest, &fields_bytes) || fields_bytes > KEY_BYTES_MAX)
        return tail_or_damage(reader, VARINT_BYTES_MAX, fault);
    const size_t length_bytes = start.len - rest.len;
    const size_t key_bytes = length_bytes + fields_bytes;
    const struct span key = look(reader, reader->offset, key_bytes);
    if (key.len < key_bytes || !wal_decode_key(span_after(key, length_bytes), entry))
        return tail_or_damage(reader, key_bytes, fault);

    const struct finding found = measure_stock_cells(reader, key_bytes, entry->cell_count);
    if (found.kind != SOUND)
        return found;
    /* With no checksum, an entry that runs into a longer run of zeros cannot be trusted. */
    const uint64_t end = reader->offset + found.bytes;
    fault = "an entry's cells are malformed";
    if (end > reader->data_bytes && end != reader->file_bytes)
        return tail_or_damage(reader, found.bytes, fault);

    /* Measuring may have moved the window from under the key's names. */
    const struct span bytes = look(reader, reader->offset, found.bytes);
    wal_decode_key(span_after(span_of(bytes.ptr, key_bytes), length_bytes), entry);
    entry->cells = span_after(bytes, key_bytes);
    return cells_decode(entry) ? found : tail_or_damage(reader, found.bytes, fault);
}

/* HBase also logs flushes, compactions and the like, as entries that are not data. */
static bool is_stock_marker(const struct wal_entry *entry)
{
    struct span cells = entry->cells;
    struct cell first;
    return !cell_decode(&cells, &first) || span_equal(first.family, MARKER_FAMILY);
}

/* Leaves the record without bytes unless it finds an entry. */
static struct finding parse_next(struct wal_reader *reader, struct wal_record *record)
{
    const struct span next = look_at_data(reader, WAL_TRAILER.len + 1);
    if (span_equal(next, WAL_TRAILER)) {
        reader->summary.has_trailer = true;
        return sound(next.len);
    }
    if (span_starts_with(WAL_TRAILER, next))
        return tail();

    struct wal_entry *entry = &record->entry;
    const struct finding found =
        reader->is_sealed ? parse_sealed_entry(reader, entry) : parse_stock_entry(reader, entry);
    if (found.kind != SOUND || reader->has_failed)
        return found;
    reader->summary.entry_count++;
    record->bytes = look(reader, reader->offset, found.bytes);
    record->end_offset = reader->offset + found.bytes;
    record->is_sealed = reader->is_sealed;
    record->is_marker = !reader->is_sealed && is_stock_marker(entry);
    return found;
}

/* Only a seal proves that an entry starts somewhere, so the rest of HBase's files is lost. */
static uint64_t find_next_head(struct wal_reader *reader)
{
    for (uint64_t at = reader->offset + 1; at < reader->data_bytes && !reader->has_failed; at++) {
        if (has_head_at(reader, at)) {
            reader->is_sealed = true;
            return at;
        }
    }
    return reader->file_bytes;
}

static void meet_damage(struct wal_reader *reader, struct finding found)
{
    if (!reader->options.skips_errors) {
        reader->has_failed = true;
        reader->summary.fault = found.fault;
        reader->summary.fault_offset = reader->offset;
        error_format(&reader->error, ERROR_IO,
                     "the WAL %s is damaged at offset %" PRIu64 ": %s; set "
                     "hbase.hlog.split.skip.errors=true to start without the damaged entries",
                     reader->options.path, reader->offset, found.fault);
        return;
    }
    const uint64_t next = found.bytes > 0 ? reader->offset + found.bytes : find_next_head(reader);
    log_warning("the WAL %s is damaged at offset %" PRIu64 ": %s; skipped %" PRIu64 " bytes",
                reader->options.path, reader->offset, found.fault, next - reader->offset);
    reader->offset = next;
}

static void move_past(struct wal_reader *reader, struct finding found)
{
    /* Seals further on show that this is Dorsal's file, with its whole start overwritten. */
    if (found.kind == TAIL && !reader->is_sealed && find_next_head(reader) < reader->file_bytes)
        found = damage("sealed entries follow a header that is not Dorsal's", 0);
    if (reader->has_failed)
        return;
    if (found.kind == SOUND) {
        reader->offset += found.bytes;
        return;
    }
    reader->summary.has_dropped_bytes = true;
    if (found.kind == DAMAGE) {
        meet_damage(reader, found);
        return;
    }
    log_warning("the WAL %s has a cut or zeroed tail at offset %" PRIu64 "; dropped %" PRIu64
                " bytes",
                reader->options.path, reader->offset, reader->file_bytes - reader->offset);
    reader->offset = reader->file_bytes;
}

struct wal_reader *wal_reader_create(const struct wal_reader_options *options)
{
    struct wal_reader *reader = memory_alloc(1, sizeof *reader);
    reader->options = *options;
    return reader;
}

void wal_reader_destroy(struct wal_reader *reader)
{
    free(reader->window);
    free(reader);
}

void wal_reader_set_length(struct wal_reader *reader, uint64_t file_bytes)
{
    reader->file_bytes = file_bytes;
    find_end_of_data(reader);
}

void wal_reader_set_limit(struct wal_reader *reader, uint64_t bytes)
{
    reader->file_bytes = reader->data_bytes = bytes;
}

bool wal_reader_next(struct wal_reader *reader, struct wal_record *record)
{
    if (reader->offset == 0 && reader->file_bytes > 0 && !reader->has_failed) {
        move_past(reader, parse_header(reader));
        reader->offset = MAX(reader->offset, reader->options.first_offset);
    }
    record->bytes.len = 0;
    while (record->bytes.len == 0 && reader->offset < reader->file_bytes && !reader->has_failed)
        move_past(reader, parse_next(reader, record));
    return record->bytes.len > 0;
}

bool wal_reader_check(const struct wal_reader *reader, struct error *error)
{
    if (reader->has_failed)
        *error = reader->error;
    return !reader->has_failed;
}

static bool handle_records(struct wal_reader *reader, const struct wal_replay_options *options,
                           struct error *error)
{
    for (struct wal_record record; wal_reader_next(reader, &record);) {
        wal_entry_handler *handle = record.is_marker ? options->handle_marker : options->handle;
        if (handle != NULL && !handle(options->context, &record.entry, error))
            return false;
    }
    return true;
}

bool wal_read(const struct wal_replay_options *options, struct file *file, const char *path,
              uint64_t file_bytes, struct wal_summary *summary, struct error *error)
{
    struct wal_reader *reader = wal_reader_create(&(struct wal_reader_options){
        .file = file, .path = path, .skips_errors = options->skips_errors });
    wal_reader_set_length(reader, file_bytes);
    if (options->handle == NULL)
        parse_header(reader);
    const bool is_read = (options->handle == NULL || handle_records(reader, options, error)) &&
                         wal_reader_check(reader, error);
    *summary = reader->summary;
    wal_reader_destroy(reader);
    return is_read;
}
