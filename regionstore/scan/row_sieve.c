#include "regionstore/scan/row_sieve.h"

#include "base/block_pool.h"
#include "base/cell_codec.h"
#include "base/protobuf.h"
#include "regionstore/row_key.h"

#define NO_FAMILY (-1)

enum family_role {
    FAMILY_UNREAD,
    FAMILY_NEEDED,
    FAMILY_ON_DEMAND,
};

static void assign_roles(struct row_sieve *sieve, const struct table_schema *schema)
{
    const struct query *query = sieve->query;
    for (uint16_t i = 0; i < schema->family_count; i++) {
        sieve->family_roles[i] = FAMILY_UNREAD;
        if (query->families != NULL && !query->families[i].is_selected)
            continue;
        const bool is_needed =
            query->loads_all_families ||
            filter_needs_family(sieve->tree.root, family_name(&schema->families[i]));
        sieve->family_roles[i] = is_needed ? FAMILY_NEEDED : FAMILY_ON_DEMAND;
        sieve->needed_family_count += is_needed;
        if (!is_needed && query->is_reversed) {
            sieve->tree.has_failed = true;
            error_format(&sieve->tree.error, ERROR_DO_NOT_RETRY,
                         "Reverse scan with loading CFs on demand is not supported");
        }
    }
}

struct row_sieve *row_sieve_create(const struct query *query, const struct region *region)
{
    size_t bytes = sizeof(struct row_sieve) + region->schema->family_count;
    struct row_sieve *sieve = block_pool_take(&bytes);
    *sieve = (struct row_sieve){ .query = query,
                                 .is_meta = region->info.is_meta,
                                 .allocated_bytes = bytes,
                                 .family = NO_FAMILY };
    if (query->filter == NULL)
        filter_tree_pass_all(&sieve->tree);
    else if (!filter_tree_parse(&sieve->tree, span_of_text(query->filter->name),
                                span_of_binary(query->filter->serialized_filter),
                                query->is_reversed))
        return sieve;
    sieve->holds_rows = sieve->tree.root->traits & TRAIT_JUDGES_WHOLE_ROWS;
    assign_roles(sieve, region->schema);
    return sieve;
}

void row_sieve_destroy(struct row_sieve *sieve)
{
    filter_tree_release(&sieve->tree);
    for (size_t i = 0; i < COUNT_OF(sieve->held); i++)
        buffer_release(&sieve->held[i]);
    block_pool_release(sieve, sieve->allocated_bytes);
}

/* A family that HBase reads while the filter is done is lost to the scan, even if it recovers. */
static bool close_family_if_done(struct row_sieve *sieve, int family)
{
    if (!sieve->tree.root->is_done)
        return false;
    sieve->needed_family_count -= sieve->family_roles[family] == FAMILY_NEEDED;
    sieve->family_roles[family] = FAMILY_UNREAD;
    return true;
}

bool row_sieve_admits(struct row_sieve *sieve, struct span row, uint16_t family)
{
    if (family == sieve->family)
        return true;
    const enum family_role role = sieve->family_roles[family];
    sieve->has_families_on_demand |= role == FAMILY_ON_DEMAND;
    if (role != (sieve->phase == SIEVE_SIFTING_ON_DEMAND ? FAMILY_ON_DEMAND : FAMILY_NEEDED))
        return false;
    if (sieve->phase == SIEVE_BEFORE_KEY) {
        struct filter *root = sieve->tree.root;
        sieve->phase =
            root->is_done || filter_rejects_key(root, row) ? SIEVE_KEY_REJECTED : SIEVE_SIFTING;
    }
    if ((sieve->phase == SIEVE_KEY_REJECTED && sieve->query->is_reversed) ||
        close_family_if_done(sieve, family))
        return false;
    sieve->family = family;
    sieve->family_cell_count = 0;
    sieve->qualifier_min.len = 0;
    return true;
}

static bool is_ahead(const struct row_sieve *sieve, struct span row, struct span of)
{
    const int order = row_compare(sieve->is_meta, row, of);
    return sieve->query->is_reversed ? order < 0 : order > 0;
}

static enum match follow_hint(struct row_sieve *sieve, struct cell_matcher *matcher,
                              const struct cell *cell)
{
    struct filter *root = sieve->tree.root;
    const struct hint hint = filter_hint(root, cell->row);
    if (hint.kind == HINT_ROW && is_ahead(sieve, hint.bytes, cell->row)) {
        sieve->next_row = hint.bytes;
        return MATCH_NEXT_FAMILY;
    }
    /* In reverse HBase takes no hint within a row, and some filters would notice if Dorsal did. */
    if (sieve->query->is_reversed && (root->traits & TRAIT_REMEMBERS_CELLS))
        return MATCH_SKIP;
    if (hint.kind == HINT_QUALIFIER) {
        sieve->qualifier_min = hint.bytes;
        return cell_matcher_seek_column(matcher, hint.bytes);
    }
    /* The versions between must still be counted, and the markers among them seen. */
    if (hint.kind == HINT_TIMESTAMP)
        sieve->timestamp_max = hint.timestamp;
    return MATCH_SKIP;
}

static void hold(struct row_sieve *sieve, const struct cell *cell)
{
    const size_t bytes = cell_encoded_bytes(cell);
    const size_t limit = sieve->query->row_bytes_max;
    if (buffer_length(&sieve->held[0]) + buffer_length(&sieve->held[1]) + bytes > limit) {
        sieve->tree.has_failed = true;
        error_format(&sieve->tree.error, ERROR_ROW_TOO_BIG, ROW_TOO_BIG_FORMAT, limit);
        return;
    }
    cell_encode(buffer_extend(&sieve->held[sieve->phase == SIEVE_SIFTING_ON_DEMAND], bytes), cell);
    sieve->tree.work += bytes;
}

/* For a cell that the filter included. True if it is the last that its family may give. */
static bool take(struct row_sieve *sieve, struct cell *cell, bool *yields)
{
    const struct query *query = sieve->query;
    if (++sieve->family_cell_count <= query->family_offset)
        return false;
    filter_transform(sieve->tree.root, cell);
    if (sieve->phase != SIEVE_KEY_REJECTED && sieve->holds_rows)
        hold(sieve, cell);
    *yields = sieve->phase != SIEVE_KEY_REJECTED && !sieve->holds_rows;
    return query->has_family_limit &&
           sieve->family_cell_count >= (int64_t)query->family_limit + query->family_offset;
}

enum match row_sieve_sift(struct row_sieve *sieve, struct cell_matcher *matcher, struct cell *cell,
                          bool *yields)
{
    if (sieve->column != matcher->column_count) {
        sieve->column = matcher->column_count;
        sieve->column_cell_count = 0;
        sieve->timestamp_max = INT64_MAX;
        if (sieve->qualifier_min.len > 0 && span_compare(cell->qualifier, sieve->qualifier_min) < 0)
            return cell_matcher_seek_column(matcher, sieve->qualifier_min);
    }
    if (cell->timestamp > sieve->timestamp_max)
        return MATCH_SKIP;

    const struct shown_cell shown = { *cell, (uint16_t)sieve->family, sieve->column };
    enum verdict verdict = filter_judge(sieve->tree.root, &shown);
    if (verdict_includes(verdict)) {
        /* Only a filter makes a raw scan's markers count as versions. */
        if (matcher->query->filter != NULL &&
            ++sieve->column_cell_count > matcher->returned_versions_max)
            verdict = VERDICT_NEXT_COLUMN;
        else if (take(sieve, cell, yields))
            return MATCH_NEXT_FAMILY;
    }
    enum match outcome = MATCH_SKIP;
    if (verdict == VERDICT_SEEK)
        outcome = follow_hint(sieve, matcher, cell);
    else if (verdict == VERDICT_NEXT_COLUMN || verdict == VERDICT_INCLUDE_AND_NEXT_COLUMN)
        outcome = cell_matcher_leave_column(matcher);
    return close_family_if_done(sieve, sieve->family) || verdict == VERDICT_NEXT_FAMILY
               ? MATCH_NEXT_FAMILY
               : outcome;
}

/* The next held cell of one of the two kinds, and how many bytes it takes; or 0. */
static size_t peek_held(const struct row_sieve *sieve, size_t kind, struct cell *cell)
{
    struct span rest = span_after(buffer_span(&sieve->held[kind]), sieve->released_bytes[kind]);
    const size_t bytes = rest.len;
    return bytes > 0 && cell_decode(&rest, cell) ? bytes - rest.len : 0;
}

static enum sieve_step end_row(struct row_sieve *sieve)
{
    if (sieve->phase != SIEVE_BEFORE_KEY)
        filter_end_row(sieve->tree.root);
    sieve->phase = SIEVE_BEFORE_KEY;
    sieve->has_families_on_demand = false;
    sieve->family = NO_FAMILY;
    for (size_t i = 0; i < COUNT_OF(sieve->held); i++) {
        buffer_truncate(&sieve->held[i], 0);
        sieve->released_bytes[i] = 0;
    }
    return SIEVE_ROW_END;
}

static enum sieve_step release(struct row_sieve *sieve, struct cell *cell)
{
    struct cell other;
    const size_t needed_bytes = peek_held(sieve, 0, cell);
    const size_t other_bytes = peek_held(sieve, 1, &other);
    sieve->phase = SIEVE_RELEASING;
    if (other_bytes > 0 && (needed_bytes == 0 || span_compare(other.family, cell->family) < 0)) {
        *cell = other;
        sieve->released_bytes[1] += other_bytes;
        return SIEVE_CELL;
    }
    if (needed_bytes == 0)
        return end_row(sieve);
    sieve->released_bytes[0] += needed_bytes;
    return filter_drops(sieve->tree.root, cell) ? SIEVE_BUSY : SIEVE_CELL;
}

/* The filter is asked about the row only if it leaves it a cell, so this looks for one. */
static enum sieve_step prune(struct row_sieve *sieve, struct cell *cell)
{
    struct filter *root = sieve->tree.root;
    sieve->phase = SIEVE_PRUNING;
    const size_t bytes = peek_held(sieve, 0, cell);
    if (bytes > 0 && filter_drops(root, cell)) {
        sieve->released_bytes[0] += bytes;
        return SIEVE_BUSY;
    }
    if (bytes > 0 && filter_rejects_row(root))
        return end_row(sieve);
    if (!sieve->has_families_on_demand)
        return release(sieve, cell);
    sieve->phase = SIEVE_SIFTING_ON_DEMAND;
    sieve->family = NO_FAMILY;
    return SIEVE_READ_AGAIN;
}

enum sieve_step row_sieve_finish_row(struct row_sieve *sieve, struct cell *cell)
{
    if (buffer_length(&sieve->held[0]) == 0)
        return end_row(sieve);
    return sieve->phase <= SIEVE_PRUNING ? prune(sieve, cell) : release(sieve, cell);
}

bool row_sieve_is_simple(const struct row_sieve *sieve)
{
    return (sieve->tree.root->traits & ~(unsigned)TRAIT_TRANSFORMS) == 0 &&
           !sieve->query->has_family_limit && sieve->query->family_offset == 0;
}

void row_sieve_rest(struct row_sieve *sieve)
{
    buffer_release(&sieve->tree.decoded_text);
    buffer_release(&sieve->tree.lowered_text);
    for (size_t i = 0; i < COUNT_OF(sieve->held); i++)
        if (buffer_length(&sieve->held[i]) == 0)
            buffer_release(&sieve->held[i]);
}

size_t row_sieve_held_bytes(const struct row_sieve *sieve)
{
    return sieve->allocated_bytes + filter_tree_held_bytes(&sieve->tree) + sieve->held[0].capacity +
           sieve->held[1].capacity;
}
