/*
 * Entries are copied as they are, so a file of edits is sealed if its WAL was. They gather
 * in memory by region. Whenever memory is full, each region's are written as one whole file,
 * named by its last sequence id, so no file stays open however many regions there are.
 *
 * Splitters that share a WAL may cut it differently. Each writes a region's files in order,
 * so those files, taken by name, have no gap; and an edit that comes twice does no harm.
 */
#include "regionstore/wal/wal_split.h"

#include <inttypes.h>
#include <search.h>

#include "base/cell_codec.h"
#include "base/log.h"
#include "base/printable.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_reader.h"

#define DEFAULT_MEMORY_BYTES (32 * MIB)

/* One region's entries that have yet to be written. */
struct pile {
    struct span encoded_name;
    const char *directory; /* The region's; NULL if it is gone. */
    int64_t flushed_id;
    struct buffer entries;
    bool is_sealed;
    uint64_t first_id;
    uint64_t last_id;
    struct pile *next;
};

struct splitting {
    const struct wal_split_options *options;
    struct file_work work;
    void *piles_by_name;
    struct pile *piles;
    size_t gathered_bytes;
    uint64_t kept_count;
};

static int compare_piles(const void *left, const void *right)
{
    return span_compare(((const struct pile *)left)->encoded_name,
                        ((const struct pile *)right)->encoded_name);
}

/* The names in an entry become parts of a path. */
static bool is_plain_name(struct span name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] == '/' || name.ptr[i] == '\0' ||
            (name.ptr[i] == '.' && (i == 0 || name.ptr[i - 1] == ':')))
            return false;
    return name.len > 0;
}

static struct pile *add_pile(struct splitting *splitting, const struct wal_entry *entry)
{
    struct file_work *work = &splitting->work;
    if (!is_plain_name(entry->table_name) || !is_plain_name(entry->encoded_region_name)) {
        error_format(work->error, ERROR_IO, "a WAL entry is of region '%s' of '%s': no such names",
                     printable(entry->encoded_region_name).text, printable(entry->table_name).text);
        return NULL;
    }
    const char *directory =
        work_join_span(work, table_directory_path(work->root, entry->table_name, &work->arena),
                       entry->encoded_region_name);
    bool exists;
    if (!work_exists(work, directory, &exists))
        return NULL;

    const struct wal_split_options *options = splitting->options;
    struct pile *pile = ARENA_NEW(&work->arena, struct pile, 1);
    pile->encoded_name = arena_copy(&work->arena, entry->encoded_region_name);
    pile->directory = exists ? directory : NULL;
    pile->flushed_id = exists ? options->last_flushed_id(options->context, pile->encoded_name) : -1;
    pile->next = splitting->piles;
    splitting->piles = pile;
    if (tsearch(pile, &splitting->piles_by_name, compare_piles) == NULL)
        log_fatal("out of memory");
    return pile;
}

static struct pile *pile_for(struct splitting *splitting, const struct wal_entry *entry)
{
    struct pile **found = tfind(&(struct pile){ .encoded_name = entry->encoded_region_name },
                                &splitting->piles_by_name, compare_piles);
    return found != NULL ? *found : add_pile(splitting, entry);
}

struct id_range {
    uint64_t first;
    uint64_t last;
};

static bool widen_range(void *context, const struct wal_entry *entry, struct error *error)
{
    (void)error;
    struct id_range *range = context;
    range->first = MIN(range->first, entry->sequence_id);
    range->last = MAX(range->last, entry->sequence_id);
    return true;
}

/*
 * Whether a file there has the pile's edits and earlier ones. HBase does not sync what it
 * splits, so the file is read to its end, which also syncs it.
 */
static bool has_more_edits(struct file_system *fs, const char *path, const struct pile *pile)
{
    struct id_range range = { .first = UINT64_MAX };
    const struct wal_replay_options options = {
        .file_system = fs, .handle = widen_range, .handle_marker = widen_range, .context = &range
    };
    struct error ignored;
    return wal_replay_file(&options, path, &ignored) && range.first < pile->first_id &&
           range.last >= pile->last_id;
}

static bool write_draft(struct file_work *work, const char *path, struct pile *pile)
{
    struct file *file = work->fs->create(work->fs, path, work->error);
    if (file == NULL)
        return false;
    struct buffer header = { 0 };
    struct buffer *entries = &pile->entries;
    if (pile->is_sealed) {
        wal_encode_header(&header);
        wal_seal_entries(entries->block, buffer_length(entries), buffer_length(&header));
    } else {
        wal_encode_stock_header(&header);
    }
    const bool is_written = file_append(file, buffer_span(&header), work->error) &&
                            file_append(file, buffer_span(entries), work->error) &&
                            file_append(file, WAL_TRAILER, work->error) &&
                            file_sync(file, work->error);
    buffer_release(&header);
    file_close(file);
    return is_written;
}

/* Of two files that end with the same edit, the one that starts earlier stays. */
static bool write_edits(struct file_work *work, struct pile *pile)
{
    const char *folder = work_join(work, pile->directory, EDITS_DIRECTORY);
    const char *path = arena_format(&work->arena, "%s/%019" PRIu64, folder, pile->last_id);
    const char *draft =
        arena_format(&work->arena, "%s-%s.temp", path, file_name_random(&work->arena));
    if (!work->fs->make_directory(work->fs, folder, work->error) ||
        !work_sync(work, pile->directory))
        return false;
    const bool is_placed = write_draft(work, draft, pile) &&
                           (has_more_edits(work->fs, path, pile) || work_rename(work, draft, path));
    work_discard(work, draft);
    return is_placed && work_sync(work, folder);
}

static bool write_gathered(struct splitting *splitting)
{
    for (struct pile *pile = splitting->piles; pile != NULL; pile = pile->next) {
        if (buffer_length(&pile->entries) == 0)
            continue;
        struct file_work work = { .fs = splitting->work.fs, .error = splitting->work.error };
        if (!work_end(&work, write_edits(&work, pile)))
            return false;
        buffer_release(&pile->entries);
    }
    splitting->gathered_bytes = 0;
    return true;
}

/* Of HBase's markers, replay needs only those of compactions. */
static bool is_replayed(const struct wal_record *record)
{
    struct span cells = record->entry.cells;
    struct cell first;
    return !record->is_marker ||
           (cell_decode(&cells, &first) && span_equal(first.qualifier, WAL_COMPACTION_MARKER));
}

static bool gather(struct splitting *splitting, const struct wal_record *record)
{
    if (!is_replayed(record))
        return true;
    struct pile *pile = pile_for(splitting, &record->entry);
    if (pile == NULL)
        return false;
    const uint64_t id = record->entry.sequence_id;
    if (pile->directory == NULL || (pile->flushed_id >= 0 && id <= (uint64_t)pile->flushed_id))
        return true;
    /* Only past damage can a file change its form. */
    if (buffer_length(&pile->entries) > 0 && pile->is_sealed != record->is_sealed &&
        !write_gathered(splitting))
        return false;

    if (buffer_length(&pile->entries) == 0)
        pile->first_id = pile->last_id = id;
    pile->last_id = MAX(pile->last_id, id);
    pile->is_sealed = record->is_sealed;
    buffer_append(&pile->entries, record->bytes);
    splitting->kept_count++;
    splitting->gathered_bytes += record->bytes.len;
    const size_t memory_bytes = splitting->options->memory_bytes;
    return splitting->gathered_bytes < (memory_bytes > 0 ? memory_bytes : DEFAULT_MEMORY_BYTES) ||
           write_gathered(splitting);
}

/* The piles live in the arena. */
static void leave_pile(void *pile)
{
    buffer_release(&((struct pile *)pile)->entries);
}

static bool split_file(const struct wal_split_options *options, struct file *file, const char *path,
                       uint64_t file_bytes, struct error *error)
{
    struct splitting splitting = {
        .options = options,
        .work = { .fs = options->file_system, .root = options->root, .error = error },
    };
    struct wal_reader *reader = wal_reader_create(&(struct wal_reader_options){
        .file = file, .path = path, .skips_errors = options->skips_errors });
    wal_reader_set_length(reader, file_bytes);
    bool is_well = true;
    for (struct wal_record record; is_well && wal_reader_next(reader, &record);)
        is_well = gather(&splitting, &record);
    is_well = is_well && wal_reader_check(reader, error) && write_gathered(&splitting);
    if (is_well)
        log_info("split the WAL %s: %" PRIu64 " entries are left to replay", path,
                 splitting.kept_count);
    wal_reader_destroy(reader);
    tdestroy(splitting.piles_by_name, leave_pile);
    return work_end(&splitting.work, is_well);
}

bool wal_split(const struct wal_split_options *options, const char *path, struct error *error)
{
    struct file_system *fs = options->file_system;
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    if (status.kind == FILE_ABSENT) {
        log_warning("the WAL %s is gone, so it is taken to have been split", path);
        return true;
    }
    if (status.kind != FILE_REGULAR)
        return error_set(error, ERROR_IO, "cannot split the WAL %s: it is not a file", path);
    struct file *file = fs->open(fs, path, error);
    if (file == NULL)
        return false;
    const bool is_split = split_file(options, file, path, status.bytes, error);
    file_close(file);
    return is_split;
}
