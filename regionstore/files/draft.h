/* A store file in the making: written under .tmp, and renamed into its family when it is whole. */
#ifndef DORSAL_DRAFT_H
#define DORSAL_DRAFT_H

#include "regionstore/files/file_work.h"
#include "regionstore/files/retention.h"
#include "regionstore/files/rewrite.h"
#include "regionstore/hfile/hfile_writer.h"

/* What the drafts of one flush or compaction share. */
struct drafting {
    const struct rewrite *rewrite;
    struct file_work work;
    size_t unpaced_bytes;
};

/* A zeroed draft has not begun. */
struct draft {
    const char *name;
    uint16_t family;
    bool is_in_family;
    struct hfile_writer *writer;
    struct retention retention;
};

/* Rules that keep every marker. */
struct retention_rules drafting_rules(const struct drafting *drafting, uint16_t family);

bool drafting_pace(struct drafting *drafting);

bool draft_begin(struct drafting *drafting, struct draft *draft, uint16_t family,
                 const struct retention_rules *rules, bool has_tags);

/* Writes the cell if it is to be kept. Call retention_begin_row before each row. */
static inline bool draft_offer(struct drafting *drafting, struct draft *draft,
                               const struct cell *cell, uint64_t sequence_id)
{
    const size_t fixed_bytes = 20; /* Lengths, timestamp and type. */
    if (retention_keeps(&draft->retention, cell, sequence_id) &&
        !hfile_writer_add(draft->writer, cell, sequence_id, drafting->work.error))
        return false;
    drafting->unpaced_bytes += fixed_bytes + cell->row.len + cell->qualifier.len + cell->value.len;
    return drafting->unpaced_bytes < PACE_BYTES || drafting_pace(drafting);
}

bool draft_finish(struct drafting *drafting, struct draft *draft,
                  const struct hfile_origin *origin);

/* After draft_finish. Puts the file in place, durably, and opens it. */
struct store_file *draft_commit(struct drafting *drafting, struct draft *draft);

/* For a draft at any stage. Unless it is to be kept, its file is deleted, wherever it is. */
void draft_end(struct drafting *drafting, struct draft *draft, bool is_kept);

#endif
