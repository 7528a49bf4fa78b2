/* The file info block: "PBUF" and a delimited FileInfoProto, which is a map of names to bytes. */
#ifndef DORSAL_FILE_INFO_H
#define DORSAL_FILE_INFO_H

#include "base/buffer.h"
#include "regionstore/hfile/hfile.h"
#include "regionstore/hfile/hfile_options.h"

struct file_info {
    struct span last_key; /* Empty if there are no cells. */
    uint32_t average_key_bytes;
    uint32_t average_value_bytes;
    bool has_tags;
    uint32_t tags_bytes_max;
    bool has_sequence_ids;
    uint64_t max_cell_sequence_id;
    enum block_encoding encoding;

    enum bloom_type bloom;
    uint32_t bloom_prefix_bytes;
    struct span last_bloom_key;
    uint64_t family_delete_count;

    int64_t created_ms;
    int64_t min_timestamp;
    int64_t max_timestamp;
    int64_t earliest_put_timestamp;
    bool was_made_for_bulk_load; /* Read, and never written. */
    struct hfile_origin origin;
};

/*
 * What the result points to lives in the arena. Where the file is silent, the result
 * rules nothing out: any timestamp may occur, and there may be family deletes.
 */
bool file_info_parse(struct span payload, struct arena *arena, struct file_info *info,
                     struct error *error);

void file_info_append(const struct file_info *info, struct buffer *out);

const char *block_encoding_name(enum block_encoding encoding);
const char *bloom_type_name(enum bloom_type type);

#endif
