/*
 * The first byte of the input chooses what comes before the rest: nothing,
 * Dorsal's header, HBase's header, or Dorsal's header and a sound seal, which a
 * fuzzer could not guess. It also chooses whether errors are skipped.
 */
#include <stdlib.h>

#include "base/cell_codec.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum start {
    BARE,
    OWN_HEADER,
    STOCK_HEADER,
    SEALED,
    START_COUNT
};

struct input_file {
    struct file file;
    struct buffer bytes;
};

static bool read_input(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                       struct error *error)
{
    (void)error;
    const struct span content = buffer_span(&CONTAINER_OF(file, struct input_file, file)->bytes);
    if (offset + bytes > content.len)
        abort();
    span_put(out, span_of(content.ptr + offset, bytes));
    return true;
}

static bool check_cells(void *context, const struct wal_entry *entry, struct error *error)
{
    (void)context;
    (void)error;
    struct span rest = entry->cells;
    uint32_t count = 0;
    for (struct cell cell; cell_decode(&rest, &cell);)
        count++;
    if (rest.len > 0 || count != entry->cell_count)
        abort();
    return true;
}

static void lay_out(struct buffer *out, enum start start, struct span rest)
{
    if (start == STOCK_HEADER)
        buffer_append(out, SPAN_LITERAL("PWAL\x02\x08\x00"));
    else if (start != BARE)
        wal_encode_header(out);
    if (start != SEALED) {
        buffer_append(out, rest);
        return;
    }
    const size_t offset = buffer_length(out);
    span_put(wal_encode_entry(out, &(struct wal_entry){ .cell_count = 1, .cells = rest }), rest);
    wal_seal_entries(out->block + offset, buffer_length(out) - offset, offset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct file_operations operations = { .read = read_input };
    struct span rest = span_of(data, size);
    uint8_t choice;
    if (!span_take_u8(&rest, &choice))
        return 0;
    struct input_file input = { .file = { &operations } };
    lay_out(&input.bytes, choice % START_COUNT, rest);

    const struct wal_replay_options options = {
        .skips_errors = choice / START_COUNT % 2,
        .handle = check_cells,
    };
    struct wal_summary summary;
    struct error error;
    const bool is_read =
        wal_read(&options, &input.file, "input", buffer_length(&input.bytes), &summary, &error);
    if (!is_read && options.skips_errors && error.kind != ERROR_DO_NOT_RETRY)
        abort();
    buffer_release(&input.bytes);
    return 0;
}
