#include "regionstore/hfile/index_entries.h"

#include "regionstore/hfile/plain_cell.h"

uint8_t *index_entries_add(struct index_entries *list, struct block_handle handle, size_t key_bytes)
{
    uint8_t *entry = buffer_extend(&list->entries, INDEX_HANDLE_BYTES + key_bytes);
    put_be32(buffer_extend(&list->ends, sizeof(uint32_t)), (uint32_t)buffer_length(&list->entries));
    list->count++;
    return put_index_handle(entry, handle);
}

struct span index_entries_get(const struct index_entries *list, uint32_t number,
                              struct block_handle *handle)
{
    assert(number < list->count);
    const uint8_t *end = buffer_span(&list->ends).ptr + number * sizeof(uint32_t);
    const struct span entry = span_after(span_of(buffer_span(&list->entries).ptr, load_be32(end)),
                                         number == 0 ? 0 : load_be32(end - sizeof(uint32_t)));
    *handle = load_index_handle(entry.ptr, BLOCK_INDEX);
    return span_after(entry, INDEX_HANDLE_BYTES);
}

size_t index_entries_block_bytes(const struct index_entries *list)
{
    return 2 * sizeof(uint32_t) + buffer_length(&list->ends) + buffer_length(&list->entries);
}

void index_entries_put_block(const struct index_entries *list, uint8_t *out)
{
    out = put_be32(put_be32(out, list->count), 0);
    span_put(span_put(out, buffer_span(&list->ends)), buffer_span(&list->entries));
}

void index_entries_append_root(const struct index_entries *list, struct buffer *out)
{
    for (uint32_t i = 0; i < list->count; i++) {
        struct block_handle handle;
        const struct span key = index_entries_get(list, i, &handle);
        uint8_t *entry = buffer_reserve(out, INDEX_HANDLE_BYTES + VLONG_BYTES_MAX + key.len);
        buffer_commit(out, span_put(put_vlong(put_index_handle(entry, handle), key.len), key));
    }
}

bool index_entries_take_root(struct index_entries *list, struct span *in, uint32_t count,
                             bool has_bare_rows)
{
    for (uint32_t i = 0; i < count; i++) {
        struct span place;
        uint64_t key_bytes;
        struct span key;
        if (!span_take(in, INDEX_HANDLE_BYTES, &place) || !span_take_vlong(in, &key_bytes) ||
            !span_take(in, key_bytes, &key) || (has_bare_rows && key.len > ROW_BYTES_MAX))
            return false;
        const struct block_handle handle = load_index_handle(place.ptr, BLOCK_INDEX);
        if (has_bare_rows) {
            const struct cell first = first_on_column(key, (struct span){ 0 });
            put_key(index_entries_add(list, handle, cell_key_bytes(&first)), &first);
        } else {
            span_put(index_entries_add(list, handle, key.len), key);
        }
    }
    return true;
}

void index_entries_release(struct index_entries *list)
{
    buffer_release(&list->entries);
    buffer_release(&list->ends);
    list->count = 0;
}
