#include "regionstore/wal/wal_tail.h"

#include <stdlib.h>

#include "base/printable.h"
#include "regionstore/wal/wal_names.h"
#include "regionstore/wal/wal_reader.h"

/* A search can miss a file that moves meanwhile, and a file moves only a few times in its life. */
#define SEARCHES_MAX 4

struct wal_tail {
    struct file *file;
    char *path;
    struct wal_reader *reader;
    uint64_t file_bytes;
    uint64_t offset;
    uint64_t limit;
};

/* Leaves tail->file NULL if nothing is there. */
static bool try_path(struct wal_tail *tail, struct file_system *fs, const char *path,
                     struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    if (status.kind != FILE_REGULAR)
        return true;
    struct error failure;
    tail->file = fs->open(fs, path, &failure);
    if (tail->file != NULL) {
        tail->path = memory_copy(span_of_text(path));
        tail->file_bytes = status.bytes;
        return true;
    }
    return fs->stat(fs, path, &status, error) &&
           (status.kind == FILE_ABSENT || error_set(error, failure.kind, "%s", failure.message));
}

/* In the directories there that are named after servers. A WAL's own name has no comma. */
static bool search_servers(struct wal_tail *tail, const struct wal_tail_options *options,
                           const char *parent, struct arena *arena, struct error *error)
{
    struct file_system *fs = options->file_system;
    struct file_names servers;
    bool is_well = file_system_list_if_present(fs, parent, arena, &servers, error);
    for (size_t i = 0; is_well && tail->file == NULL && i < servers.count; i++)
        is_well = strchr(servers.names[i], ',') == NULL ||
                  try_path(tail, fs,
                           arena_format(arena, "%s/%s/%s", parent, servers.names[i], options->name),
                           error);
    return is_well;
}

/* The last place is that of hbase.separate.oldlogdir.by.regionserver. */
static bool search(struct wal_tail *tail, const struct wal_tail_options *options,
                   struct error *error)
{
    struct arena arena = { 0 };
    const char *live = arena_format(&arena, "%s/" WAL_DIRECTORY, options->root);
    const char *old = arena_format(&arena, "%s/" OLD_WAL_DIRECTORY, options->root);
    const char *archived = arena_format(&arena, "%s/%s", old, options->name);
    const bool is_well =
        search_servers(tail, options, live, &arena, error) &&
        (tail->file != NULL || try_path(tail, options->file_system, archived, error)) &&
        (tail->file != NULL || search_servers(tail, options, old, &arena, error));
    arena_release(&arena);
    return is_well;
}

struct wal_tail *wal_tail_open(const struct wal_tail_options *options, bool *is_missing,
                               struct error *error)
{
    struct wal_tail *tail = memory_alloc(1, sizeof *tail);
    const bool is_name = strchr(options->name, '/') == NULL;
    bool is_well = true;
    for (int i = 0; is_name && is_well && tail->file == NULL && i < SEARCHES_MAX; i++)
        is_well = search(tail, options, error);
    *is_missing = is_well && tail->file == NULL;
    if (*is_missing)
        error_format(error, ERROR_IO,
                     "the WAL %s is neither in %s/" WAL_DIRECTORY " nor in " OLD_WAL_DIRECTORY,
                     printable(span_of_text(options->name)).text, options->root);
    if (tail->file == NULL) {
        free(tail);
        return NULL;
    }
    tail->offset = options->offset;
    tail->reader =
        wal_reader_create(&(struct wal_reader_options){ .file = tail->file,
                                                        .path = tail->path,
                                                        .first_offset = options->offset,
                                                        .skips_errors = options->skips_errors });
    return tail;
}

void wal_tail_close(struct wal_tail *tail)
{
    wal_reader_destroy(tail->reader);
    file_close(tail->file);
    free(tail->path);
    free(tail);
}

enum wal_tail_step wal_tail_next(struct wal_tail *tail, uint64_t limit, struct wal_entry *entry,
                                 struct error *error)
{
    if (limit != tail->limit && limit == WAL_TAIL_WHOLE_FILE)
        wal_reader_set_length(tail->reader, tail->file_bytes);
    else if (limit != tail->limit)
        wal_reader_set_limit(tail->reader, limit);
    tail->limit = limit;

    for (struct wal_record record; wal_reader_next(tail->reader, &record);) {
        tail->offset = record.end_offset;
        if (!record.is_marker) {
            *entry = record.entry;
            return WAL_TAIL_ENTRY;
        }
    }
    return wal_reader_check(tail->reader, error) ? WAL_TAIL_END : WAL_TAIL_FAILED;
}

uint64_t wal_tail_offset(const struct wal_tail *tail)
{
    return tail->offset;
}

uint64_t wal_tail_file_bytes(const struct wal_tail *tail)
{
    return tail->file_bytes;
}
