/*
 * Merges store files with a tournament: a binary tree whose leaves are the inputs
 * and whose inner nodes remember who lost there. When the winner moves on to its
 * next cell, it plays only the losers on its way to the root.
 */
#include <stdlib.h>

#include "regionstore/cell_position.h"
#include "regionstore/files/draft.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/loading.h"
#include "regionstore/hfile/hfile_stream.h"
#include "regionstore/row_key.h"

/* A row's first 16 bytes as a number, padded with zeros. It decides most matches. */
typedef unsigned __int128 row_prefix;

struct input {
    row_prefix prefix;
    const struct streamed_cell *head; /* NULL at the end. */
    const struct store_file *file;
    struct hfile_stream *stream;
};

struct compaction {
    struct drafting drafting;
    struct draft draft;
    bool is_meta;
    size_t count;
    struct input *inputs;  /* The newest first. */
    struct input **losers; /* Node n has children 2n and 2n + 1; input i is node count + i. */
    struct buffer row;
};

static row_prefix prefix_of(struct span row)
{
    const size_t half = sizeof(uint64_t);
    if (row.len < half) {
        uint64_t high = 0;
        for (size_t i = 0; i < row.len; i++)
            high |= (uint64_t)row.ptr[i] << (56 - 8 * i);
        return (row_prefix)high << 64;
    }
    /* The second load overlaps the first if the row is short, and the shift drops that part. */
    const size_t end = MIN(row.len, 2 * half);
    const row_prefix low = (row_prefix)load_be64(row.ptr + end - half) << (8 * (2 * half - end));
    return (row_prefix)load_be64(row.ptr) << 64 | (uint64_t)low;
}

static uint64_t sequence_id_of(const struct input *input)
{
    const uint64_t bulk_sequence_id = input->file->bulk_sequence_id;
    return bulk_sequence_id != 0 ? bulk_sequence_id : input->head->sequence_id;
}

static struct cell_position position_of(const struct input *input)
{
    const struct cell *cell = &input->head->cell;
    return (struct cell_position){ cell->qualifier, cell->timestamp, cell->type,
                                   sequence_id_of(input) };
}

static bool wins_close_match(bool is_meta, const struct input *a, const struct input *b)
{
    if (a->head == NULL || b->head == NULL)
        return a->head != NULL;
    int order = row_compare(is_meta, a->head->cell.row, b->head->cell.row);
    if (order == 0) {
        const struct cell_position a_position = position_of(a);
        const struct cell_position b_position = position_of(b);
        order = cell_position_compare(&a_position, &b_position);
    }
    return order != 0 ? order < 0 : a < b;
}

static inline bool wins(bool is_meta, const struct input *a, const struct input *b)
{
    return a->prefix != b->prefix ? a->prefix < b->prefix : wins_close_match(is_meta, a, b);
}

static inline bool advance(struct compaction *compaction, struct input *input)
{
    if (!hfile_stream_next(input->stream, &input->head, compaction->drafting.work.error))
        return false;
    const struct span end_row = input->file->end_row;
    if (input->head != NULL && end_row.len > 0 &&
        row_compare(compaction->is_meta, input->head->cell.row, end_row) >= 0)
        input->head = NULL;
    if (input->head == NULL)
        input->prefix = ~(row_prefix)0;
    else
        input->prefix = compaction->is_meta ? 0 : prefix_of(input->head->cell.row);
    return true;
}

/* The first to reach a node waits there for its opponent. Returns the overall winner. */
static struct input *play_first_round(struct compaction *compaction)
{
    struct input *winner = NULL;
    for (size_t i = 0; i < compaction->count; i++) {
        struct input *player = &compaction->inputs[i];
        for (size_t node = (compaction->count + i) / 2; node > 0 && player != NULL; node /= 2) {
            struct input *waiting = compaction->losers[node];
            if (waiting == NULL || wins(compaction->is_meta, waiting, player)) {
                compaction->losers[node] = player;
                player = waiting;
            }
        }
        if (player != NULL)
            winner = player;
    }
    return winner;
}

static struct input *play_again(struct compaction *compaction, struct input *player)
{
    const size_t leaf = compaction->count + (size_t)(player - compaction->inputs);
    for (size_t node = leaf / 2; node > 0; node /= 2) {
        /* Indexing, because a branch here would be guessed wrong half of the time. */
        struct input *pair[] = { player, compaction->losers[node] };
        const bool is_upset = wins(compaction->is_meta, pair[1], pair[0]);
        player = pair[is_upset];
        compaction->losers[node] = pair[!is_upset];
    }
    return player;
}

static bool merge(struct compaction *compaction)
{
    for (size_t i = 0; i < compaction->count; i++)
        if (!advance(compaction, &compaction->inputs[i]))
            return false;
    for (struct input *winner = play_first_round(compaction);
         winner != NULL && winner->head != NULL; winner = play_again(compaction, winner)) {
        const struct cell *cell = &winner->head->cell;
        if (!span_equal(cell->row, buffer_span(&compaction->row))) {
            buffer_truncate(&compaction->row, 0);
            buffer_append(&compaction->row, cell->row);
            retention_begin_row(&compaction->draft.retention);
        }
        if (!draft_offer(&compaction->drafting, &compaction->draft, cell, sequence_id_of(winner)) ||
            !advance(compaction, winner))
            return false;
    }
    return true;
}

static bool begin(struct compaction *compaction, uint16_t family, bool drops_markers)
{
    struct retention_rules rules = drafting_rules(&compaction->drafting, family);
    rules.drops_markers = drops_markers;
    rules.earliest_put_timestamp = INT64_MAX;
    bool has_tags = false;
    for (size_t i = 0; i < compaction->count; i++) {
        const struct hfile_info *info = hfile_info(compaction->inputs[i].file->hfile);
        rules.earliest_put_timestamp =
            MIN(rules.earliest_put_timestamp, info->earliest_put_timestamp);
        has_tags |= info->has_tags;
    }
    return draft_begin(&compaction->drafting, &compaction->draft, family, &rules, has_tags);
}

/* The output also names what its inputs replaced, where that has yet to be archived. */
static bool add_replaced_names(struct compaction *compaction, const struct store_file *input,
                               struct name_set *names)
{
    struct file_work *work = &compaction->drafting.work;
    const char *folder =
        region_family_path(compaction->drafting.rewrite->directory, input->family, &work->arena);
    const struct file_names earlier = replaced_names(input, &work->arena);
    name_set_add(names, input->name, &work->arena);
    for (size_t i = 0; i < earlier.count; i++) {
        bool lingers;
        if (!work_exists(work, work_join(work, folder, earlier.names[i]), &lingers))
            return false;
        if (lingers)
            name_set_add(names, earlier.names[i], &work->arena);
    }
    return true;
}

static bool finish(struct compaction *compaction, bool is_major)
{
    struct hfile_origin origin = { .is_from_major_compaction = is_major };
    struct name_set replaced = { 0 };
    for (size_t i = 0; i < compaction->count; i++) {
        const struct store_file *file = compaction->inputs[i].file;
        origin.max_sequence_id = MAX(origin.max_sequence_id, file->max_sequence_id);
        if (!add_replaced_names(compaction, file, &replaced))
            return false;
    }
    origin.replaced_names = replaced.names;
    origin.replaced_count = replaced.count;
    return draft_finish(&compaction->drafting, &compaction->draft, &origin);
}

struct store_file *compact_files(const struct rewrite *rewrite, struct store_file *const *inputs,
                                 size_t count, bool has_all_files, struct error *error)
{
    assert(count > 0);
    struct compaction compaction = {
        .drafting = { .rewrite = rewrite, .work = work_in(rewrite->directory, error) },
        .is_meta = rewrite->directory->info->is_meta,
        .count = count,
        .inputs = memory_alloc(count, sizeof(struct input)),
        .losers = memory_alloc(count, sizeof(struct input *)),
    };
    for (size_t i = 0; i < count; i++) {
        compaction.inputs[i].file = inputs[i];
        compaction.inputs[i].stream = hfile_stream_open(inputs[i]->hfile, inputs[i]->start_row);
    }

    const bool is_major = has_all_files && !atomic_load(&rewrite->directory->may_hold_strays);
    struct store_file *output = NULL;
    if (begin(&compaction, inputs[0]->family, is_major) && merge(&compaction) &&
        finish(&compaction, is_major))
        output = draft_commit(&compaction.drafting, &compaction.draft);
    draft_end(&compaction.drafting, &compaction.draft, output != NULL);

    for (size_t i = 0; i < count; i++)
        hfile_stream_close(compaction.inputs[i].stream);
    free(compaction.inputs);
    free(compaction.losers);
    buffer_release(&compaction.row);
    arena_release(&compaction.drafting.work.arena);
    return output;
}
