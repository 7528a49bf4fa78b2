/* Writes a memstore out in one pass over its rows, to a draft for each family. */
#include "regionstore/files/draft.h"
#include "regionstore/memstore/memstore.h"

/*
 * Rows lie in memory in the order of their arrival, so each one misses the cache,
 * and then its first cell does. A row is fetched this far ahead, and its cell half as far.
 */
#define ROWS_AHEAD 16
#define CELL_LINES_PREFETCHED 4

struct flush {
    struct drafting drafting;
    const struct memstore *memstore;
    const struct table_schema *schema;
    struct draft *drafts; /* By family. */
};

static struct draft *draft_for(struct flush *flush, uint16_t family)
{
    struct draft *draft = &flush->drafts[family];
    if (draft->name != NULL)
        return draft;
    const struct retention_rules rules = drafting_rules(&flush->drafting, family);
    return draft_begin(&flush->drafting, draft, family, &rules, flush->memstore->has_tags) ? draft
                                                                                           : NULL;
}

static bool write_row(struct flush *flush, const struct memstore_row *row)
{
    struct cell cell = { .row = memstore_row_key(row) };
    struct draft *draft = NULL;
    const struct memstore_cell *next;
    for (const struct memstore_cell *stored = cell_link_follow(&row->first); stored != NULL;
         stored = next) {
        next = cell_link_follow(&stored->next[0]);
        __builtin_prefetch(next);
        if (draft == NULL || draft->family != stored->family) {
            draft = draft_for(flush, stored->family);
            if (draft == NULL)
                return false;
            cell.family = family_name(&flush->schema->families[stored->family]);
            retention_begin_row(&draft->retention);
        }
        memstore_cell_describe(stored, &cell);
        if (!draft_offer(&flush->drafting, draft, &cell, stored->sequence_id))
            return false;
    }
    return true;
}

static void prefetch_first_cell(const struct memstore_row *row)
{
    const char *cell = row == NULL ? NULL : (const char *)cell_link_follow(&row->first);
    for (size_t line = 0; cell != NULL && line < CELL_LINES_PREFETCHED; line++)
        __builtin_prefetch(cell + line * CACHE_LINE_BYTES);
}

static bool write_rows(struct flush *flush)
{
    struct row_cursor cursor;
    row_cursor_open(&cursor, &flush->memstore->rows_in_order, SPAN_LITERAL(""), true, false);
    const struct memstore_row *ahead[ROWS_AHEAD];
    for (size_t i = 0; i < ROWS_AHEAD; i++)
        ahead[i] = row_cursor_next(&cursor);
    for (size_t i = 0; ahead[i] != NULL; i = (i + 1) % ROWS_AHEAD) {
        const struct memstore_row *row = ahead[i];
        ahead[i] = row_cursor_next(&cursor);
        __builtin_prefetch(ahead[i]);
        prefetch_first_cell(ahead[(i + ROWS_AHEAD / 2) % ROWS_AHEAD]);
        if (!write_row(flush, row))
            return false;
    }
    return true;
}

/* Every file is whole before the first is put in place, so a full disk leaves none to withdraw. */
static bool commit_drafts(struct flush *flush, uint64_t max_sequence_id,
                          struct store_files *written)
{
    const struct hfile_origin origin = { .max_sequence_id = max_sequence_id };
    const struct draft *end = flush->drafts + flush->schema->family_count;
    for (struct draft *draft = flush->drafts; draft < end; draft++)
        if (draft->name != NULL && !draft_finish(&flush->drafting, draft, &origin))
            return false;
    for (struct draft *draft = flush->drafts; draft < end; draft++) {
        if (draft->name == NULL)
            continue;
        struct store_file *file = draft_commit(&flush->drafting, draft);
        if (file == NULL)
            return false;
        store_files_add(written, file);
    }
    return true;
}

bool flush_memstore(const struct rewrite *rewrite, const struct memstore *memstore,
                    uint64_t max_sequence_id, struct store_files *written, struct error *error)
{
    struct flush flush = {
        .drafting = { .rewrite = rewrite, .work = work_in(rewrite->directory, error) },
        .memstore = memstore,
        .schema = rewrite->directory->schema,
    };
    flush.drafts = ARENA_NEW(&flush.drafting.work.arena, struct draft, flush.schema->family_count);
    *written = (struct store_files){ 0 };
    const bool is_flushed = write_rows(&flush) && commit_drafts(&flush, max_sequence_id, written);
    if (!is_flushed)
        store_files_release(written);
    for (uint16_t family = 0; family < flush.schema->family_count; family++)
        draft_end(&flush.drafting, &flush.drafts[family], is_flushed);
    return work_end(&flush.drafting.work, is_flushed);
}
