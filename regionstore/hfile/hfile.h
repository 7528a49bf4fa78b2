/*
 * An open HFile, version 3. Opening reads the trailer, the root index, the file
 * info and the bloom filter's chunk index. Every other block is loaded on demand.
 * An open file does not change, and any thread may use it.
 */
#ifndef DORSAL_HFILE_H
#define DORSAL_HFILE_H

#include "base/cell.h"
#include "base/file_system.h"

#define HFILE_INDEX_LEVELS_MAX 16

/* What a store records in a file about the file as a whole. */
struct hfile_origin {
    uint64_t max_sequence_id;
    bool is_from_major_compaction;
    /* The names of the store files that this one replaces. */
    const char *const *replaced_names;
    size_t replaced_count;
};

struct hfile_info {
    uint64_t id; /* No other file opened by this process has it. */
    const char *path;
    uint64_t bytes;
    uint64_t cell_count;
    bool is_meta; /* Rows are in meta's order. */
    /* Empty if there are no cells. */
    struct span first_row;
    struct span last_row;
    struct span family;
    int64_t created_ms;
    int64_t min_timestamp;
    int64_t max_timestamp;
    int64_t earliest_put_timestamp;
    bool has_tags;           /* Some cell has. */
    bool has_family_markers; /* Of either type. True also if the file does not say. */
    bool was_made_for_bulk_load;
    struct hfile_origin origin;
    /* As a family's settings name them. */
    const char *compression;
    const char *encoding;
    const char *bloom;
};

struct hfile;

/* These three block. Errors name the file; one that uses what Dorsal lacks is refused by name. */
struct hfile *hfile_open(struct file_system *fs, const char *path, struct error *error);
void hfile_close(struct hfile *file);
/* The row of the middle block's index key, in the arena. Empty if there are no cells. */
bool hfile_middle_row(const struct hfile *file, struct arena *arena, struct span *row,
                      struct error *error);

const struct hfile_info *hfile_info(const struct hfile *file);

/* The memory that the open file holds. */
size_t hfile_resident_bytes(const struct hfile *file);

enum block_kind {
    BLOCK_DATA,
    BLOCK_INDEX,
    BLOCK_BLOOM,
};

struct block_handle {
    uint64_t offset;
    uint32_t bytes; /* On disk. */
    enum block_kind kind;
};

/* A block that has been checked, decompressed, decoded and indexed. It does not change. */
struct hfile_block;

/*
 * Blocks. The result is one allocation from malloc, of *allocated_bytes. Its
 * first header_bytes, a multiple of 16, are the caller's, and the block follows.
 * NULL, with an error that names the file and the offset, if the block is damaged.
 */
void *hfile_load_block(const struct hfile *file, struct block_handle handle, size_t header_bytes,
                       size_t *allocated_bytes, struct error *error);

/* NULL if the file has no cells. The levels of index count the root. */
const struct hfile_block *hfile_root_index(const struct hfile *file, uint32_t *levels);

/*
 * Where cursors get their blocks. find returns NULL if the block is not at hand.
 * A block stays valid for as long as the cursor that asked for it is used.
 */
struct block_source {
    const struct hfile_block *(*find)(struct block_source *source, const struct hfile *file,
                                      struct block_handle handle);
};

#endif
