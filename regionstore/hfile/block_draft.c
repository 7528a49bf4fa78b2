#include "regionstore/hfile/block_draft.h"

#include <stdlib.h>

#include "regionstore/hfile/block_frame.h"
#include "regionstore/row_key.h"

#define CELL_BYTES_MIN (CELL_LENGTHS_BYTES + CELL_KEY_FIXED_BYTES + 1)
#define STACK_KEYS_MAX 4096
#define PREFETCH_AHEAD_BYTES 512
#define LINES_PREFETCHED 3

/* Where the keys of a block's slots lie in its content. There is room for one more. */
struct key_places {
    uint32_t *at;
    uint32_t count;
};

static struct hfile_block *draft_block(const struct block_draft *draft)
{
    return (struct hfile_block *)(void *)(draft->memory + draft->header_bytes);
}

static uint32_t content_offset(const struct block_draft *draft, const uint8_t *inside)
{
    return (uint32_t)(inside - draft_block(draft)->content);
}

static size_t bytes_needed(const struct block_draft *draft, size_t content_bytes, size_t slots)
{
    return draft->header_bytes + sizeof(struct hfile_block) +
           align_up(content_bytes, sizeof(struct block_slot)) +
           (slots + 1) * sizeof(struct block_slot);
}

static void resize(struct block_draft *draft, size_t bytes)
{
    draft->memory = memory_resize(draft->memory, bytes, 1);
    draft->allocated_bytes = bytes;
}

uint8_t *block_draft_begin(struct block_draft *draft, size_t content_bytes, size_t likely_slots)
{
    resize(draft, bytes_needed(draft, content_bytes, likely_slots));
    return draft_block(draft)->content;
}

/* The next two read past the end of a row or a family, which a key's tail makes safe. */
static uint32_t head_in_key(struct span row, size_t prefix_bytes)
{
    const size_t bytes = MIN(row.len - prefix_bytes, sizeof(uint32_t));
    return load_be32(row.ptr + prefix_bytes) & ~(uint32_t)(UINT64_C(0xffffffff) >> 8 * bytes);
}

static inline int compare_in_keys(struct span a, struct span b)
{
    const size_t shared = MIN(a.len, b.len);
    for (size_t at = 0; at < shared; at += sizeof(uint64_t)) {
        const uint64_t left = load_be64(a.ptr + at);
        const uint64_t right = load_be64(b.ptr + at);
        if (left != right) {
            if (at + (size_t)__builtin_clzll(left ^ right) / 8 >= shared)
                break;
            return left < right ? -1 : 1;
        }
    }
    return (a.len > b.len) - (a.len < b.len);
}

static inline int compare_rows_in_keys(bool is_meta, struct span a, struct span b)
{
    return is_meta ? meta_row_compare(a, b) : compare_in_keys(a, b);
}

/* The slots take the place of whatever follows content_end, such as the checksums. */
static void add_slots(struct block_draft *draft, struct key_places keys, uint32_t content_end,
                      bool is_meta, enum block_kind kind)
{
    const size_t bytes = bytes_needed(draft, content_end, keys.count);
    if (draft->allocated_bytes < bytes || draft->allocated_bytes > bytes + bytes / 64)
        resize(draft, bytes);

    struct hfile_block *block = draft_block(draft);
    const struct span first = key_row(block->content + keys.at[0]);
    const struct span last = key_row(block->content + keys.at[keys.count - 1]);
    const size_t prefix_bytes = is_meta ? 0 : shared_prefix_bytes(first, last);
    *block = (struct hfile_block){
        .is_meta = is_meta,
        .kind = (uint8_t)kind,
        .prefix_bytes = (uint16_t)prefix_bytes,
        .count = keys.count,
        .group_slots = (keys.count + BLOCK_GROUP_COUNT - 1) / BLOCK_GROUP_COUNT,
        .slots_at = (uint32_t)align_up(content_end, sizeof(struct block_slot)),
        .first_at = keys.at[0],
    };
    struct block_slot *slots = (struct block_slot *)block_slots(block);
    for (uint32_t i = 0; i < keys.count; i++) {
        const struct span row = key_row(block->content + keys.at[i]);
        slots[i] = (struct block_slot){ is_meta ? 0 : head_in_key(row, prefix_bytes), keys.at[i] };
    }
    const uint32_t lead_bytes = kind == BLOCK_DATA ? CELL_LENGTHS_BYTES : INDEX_HANDLE_BYTES;
    slots[keys.count] = (struct block_slot){ UINT32_MAX, content_end + lead_bytes };
    for (uint32_t group = 0; group < BLOCK_GROUP_COUNT; group++)
        block->last_heads[group] =
            slots[MIN((group + 1) * block->group_slots, keys.count) - 1].head;
}

/* Returns the address after a cell whose lengths agree and fit, or else NULL. */
static inline const uint8_t *skip_cell(const uint8_t *cell, const uint8_t *end,
                                       const struct cell_layout *layout)
{
    const size_t room = (size_t)(end - cell);
    if (room < CELL_BYTES_MIN)
        return NULL;
    const struct span key = plain_cell_key(cell);
    size_t bytes = CELL_LENGTHS_BYTES + key.len + load_be32(cell + 4);
    if (layout->has_tags) {
        if (bytes + sizeof(uint16_t) > room)
            return NULL;
        bytes += sizeof(uint16_t) + load_be16(cell + bytes);
    }
    if (layout->has_sequence_ids) {
        if (bytes >= room)
            return NULL;
        bytes += vlong_bytes(cell[bytes]);
    }
    return bytes <= room && key_is_well_formed(key) ? cell + bytes : NULL;
}

static bool find_rows(const struct block_draft *draft, struct span cells, struct cell_layout layout,
                      struct key_places *keys, struct error *error)
{
    const uint8_t *const content = draft_block(draft)->content;
    const uint8_t *const end = cells.ptr + cells.len;
    struct span previous_row = { 0 };
    uint32_t count = 0;
    const uint8_t *cell = cells.ptr;
    do {
        /* Each cell's place follows from the last one's lengths, so nothing else runs ahead. */
        for (size_t line = 0; line < LINES_PREFETCHED; line++)
            __builtin_prefetch(cell + PREFETCH_AHEAD_BYTES + line * CACHE_LINE_BYTES);
        const uint8_t *next = skip_cell(cell, end, &layout);
        if (next == NULL)
            return error_damaged(error, "a cell's lengths disagree");
        const struct span key = plain_cell_key(cell);
        const uint8_t type = key.ptr[key.len - 1];
        if (!cell_type_is_known(type))
            return error_damaged(error, "a cell has the unknown type %u", type);
        if (compare_in_keys(key_family(key.ptr), layout.family) != 0)
            return error_damaged(error, "the cells are of more than one family");
        const struct span row = key_row(key.ptr);
        const int order = compare_rows_in_keys(layout.is_meta, previous_row, row);
        if (order > 0 || row.len == 0)
            return error_damaged(error, "a row is empty or out of order");
        keys->at[count] = (uint32_t)(key.ptr - content);
        count += order != 0;
        previous_row = row;
        cell = next;
    } while (cell < end);
    keys->count = count;
    return true;
}

bool block_draft_finish_data(struct block_draft *draft, struct span cells,
                             const struct cell_layout *layout, struct error *error)
{
    uint32_t on_stack[STACK_KEYS_MAX];
    const size_t count_max = cells.len / CELL_BYTES_MIN + 1;
    uint32_t *on_heap =
        count_max > STACK_KEYS_MAX ? memory_resize(NULL, count_max, sizeof *on_heap) : NULL;
    struct key_places keys = { .at = on_heap != NULL ? on_heap : on_stack };
    const bool is_sound = find_rows(draft, cells, *layout, &keys, error);
    if (is_sound)
        add_slots(draft, keys, content_offset(draft, cells.ptr + cells.len), layout->is_meta,
                  BLOCK_DATA);
    free(on_heap);
    return is_sound;
}

static bool find_entries(const struct block_draft *draft, const uint8_t *ends, struct span entries,
                         bool is_meta, struct key_places keys)
{
    struct span previous_row = { 0 };
    uint64_t previous_offset = 0;
    size_t start = 0;
    for (uint32_t i = 0; i < keys.count; i++) {
        const size_t end = load_be32(ends + i * sizeof(uint32_t));
        if (end > entries.len || end < start + INDEX_HANDLE_BYTES)
            return false;
        const struct span key = span_after(span_of(entries.ptr, end), start + INDEX_HANDLE_BYTES);
        const uint64_t offset = load_be64(entries.ptr + start);
        if (!key_is_well_formed(key) || (i > 0 && offset <= previous_offset) ||
            compare_rows_in_keys(is_meta, previous_row, key_row(key.ptr)) > 0)
            return false;
        keys.at[i] = content_offset(draft, key.ptr);
        previous_row = key_row(key.ptr);
        previous_offset = offset;
        start = end;
    }
    return start == entries.len;
}

bool block_draft_finish_index(struct block_draft *draft, struct span payload, bool is_meta,
                              struct error *error)
{
    struct key_places keys;
    uint32_t first_start;
    struct span ends;
    if (!span_take_be32(&payload, &keys.count) || keys.count == 0 ||
        !span_take_be32(&payload, &first_start) || first_start != 0 ||
        !span_take(&payload, keys.count * sizeof(uint32_t), &ends))
        return error_damaged(error, "an index is malformed");
    keys.at = memory_resize(NULL, keys.count, sizeof *keys.at);
    const bool is_sound = find_entries(draft, ends.ptr, payload, is_meta, keys);
    if (is_sound)
        add_slots(draft, keys, content_offset(draft, payload.ptr + payload.len), is_meta,
                  BLOCK_INDEX);
    free(keys.at);
    return is_sound || error_damaged(error, "an index's entries are malformed or out of order");
}

bool block_draft_finish_bloom(struct block_draft *draft, struct span bits, struct error *error)
{
    if (bits.len == 0 || bits.len > INT32_MAX / 8)
        return error_damaged(error, "a bloom filter's chunk has %zu bytes", bits.len);
    *draft_block(draft) = (struct hfile_block){
        .kind = BLOCK_BLOOM,
        .first_at = content_offset(draft, bits.ptr),
        .bloom_bytes = (uint32_t)bits.len,
    };
    return true;
}

struct hfile_block *block_take_root(struct span *in, uint32_t count, bool has_bare_rows,
                                    bool is_meta, size_t *resident_bytes, struct error *error)
{
    struct index_entries list = { 0 };
    struct block_draft draft = { 0 };
    bool is_sound = index_entries_take_root(&list, in, count, has_bare_rows) ||
                    error_damaged(error, "a root index lacks some of its %u entries", count);
    if (is_sound) {
        const size_t bytes = index_entries_block_bytes(&list);
        uint8_t *payload = block_draft_begin(&draft, bytes, count);
        index_entries_put_block(&list, payload);
        is_sound = block_draft_finish_index(&draft, span_of(payload, bytes), is_meta, error);
    }
    index_entries_release(&list);
    if (!is_sound) {
        free(draft.memory);
        return NULL;
    }
    *resident_bytes += draft.allocated_bytes;
    return draft_block(&draft);
}
