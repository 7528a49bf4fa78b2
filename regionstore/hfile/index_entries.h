/*
 * A list of index entries, and its two forms on disk. An entry is a block's 8-byte
 * offset, its 4-byte length, and a key that is above every key of the blocks
 * before it and not above any of its own.
 *
 * In the root form, each key has a vlong length before it, and the count is
 * kept elsewhere. The block form has 4-byte integers first: the count, where each
 * entry starts, and where the last one ends.
 */
#ifndef DORSAL_INDEX_ENTRIES_H
#define DORSAL_INDEX_ENTRIES_H

#include "base/buffer.h"
#include "regionstore/hfile/hfile.h"

#define INDEX_HANDLE_BYTES 12

/* After a root that has levels below it: a leaf's handle, and the 4-byte number of its entry. */
#define INDEX_MIDDLE_BYTES 16

/* A zeroed list is empty and ready. */
struct index_entries {
    struct buffer entries;
    struct buffer ends;
    uint32_t count;
};

static inline struct block_handle load_index_handle(const uint8_t *in, enum block_kind kind)
{
    return (struct block_handle){ load_be64(in), load_be32(in + sizeof(uint64_t)), kind };
}

static inline uint8_t *put_index_handle(uint8_t *out, struct block_handle handle)
{
    return put_be32(put_be64(out, handle.offset), handle.bytes);
}

/* Returns the room for the entry's key, which the caller fills in. */
uint8_t *index_entries_add(struct index_entries *list, struct block_handle handle,
                           size_t key_bytes);

/* The key lasts until the list changes. */
struct span index_entries_get(const struct index_entries *list, uint32_t number,
                              struct block_handle *handle);

size_t index_entries_block_bytes(const struct index_entries *list);
void index_entries_put_block(const struct index_entries *list, uint8_t *out);
void index_entries_append_root(const struct index_entries *list, struct buffer *out);

/* Adds entries from the root form. Bare rows, which some bloom filters have, become keys. */
bool index_entries_take_root(struct index_entries *list, struct span *in, uint32_t count,
                             bool has_bare_rows);

/* Leaves the list empty and ready. */
void index_entries_release(struct index_entries *list);

#endif
