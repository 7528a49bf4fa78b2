#include "regionstore/wal/wal_file.h"

#include <stdlib.h>

#include "base/log.h"
#include "regionstore/wal/wal_format.h"

void wal_stop_process(const struct error *cause)
{
    log_fatal("stopping because the WAL failed: %s", cause->message);
}

struct wal_file *wal_file_create(struct file_system *fs, const char *path, struct error *error)
{
    struct file *created = fs->create(fs, path, error);
    if (created == NULL)
        return NULL;
    struct buffer header = { 0 };
    wal_encode_header(&header);
    struct wal_file *file = memory_alloc(1, sizeof *file);
    *file = (struct wal_file){ .fs = fs,
                               .file = created,
                               .path = memory_copy(span_of_text(path)),
                               .bytes = buffer_length(&header) };
    const bool is_written = file_append(created, buffer_span(&header), error);
    buffer_release(&header);
    if (is_written)
        return file;
    free(wal_file_close(file));
    return NULL;
}

static bool append(struct wal_file *file, struct span bytes)
{
    struct error error;
    if (!file->is_cut && !file_append(file->file, bytes, &error)) {
        if (error.kind != ERROR_DISK_FULL)
            wal_stop_process(&error);
        file->is_cut = true;
    }
    return !file->is_cut;
}

/* Of the entries whose write has just been cut. A fenced server finds no file, and so none. */
static size_t measure_whole_entries(const struct wal_file *file, struct span entries)
{
    struct error error;
    struct file_status status;
    if (!file->fs->stat(file->fs, file->path, &status, &error))
        wal_stop_process(&error);
    size_t bytes = 0;
    for (struct wal_head head;
         wal_decode_head(span_after(entries, bytes), file->bytes + bytes, &head) == WAL_HEAD_OK &&
         file->bytes + bytes + head.entry_bytes <= status.bytes;)
        bytes += head.entry_bytes;
    return bytes;
}

size_t wal_file_write(struct wal_file *file, uint8_t *entries, size_t bytes)
{
    if (file->is_cut)
        return 0;
    wal_seal_entries(entries, bytes, file->bytes);
    if (!append(file, span_of(entries, bytes)))
        bytes = measure_whole_entries(file, span_of(entries, bytes));
    file->bytes += bytes;
    file->has_entries |= bytes > 0;
    return bytes;
}

void wal_file_sync(struct wal_file *file)
{
    struct error error;
    if (!file_sync(file->file, &error))
        wal_stop_process(&error);
}

void wal_file_uncache(struct wal_file *file)
{
    /* Replication reads a file as it grows. Any other is read only after a crash. */
    if (!file->was_announced)
        file_uncache(file->file);
}

char *wal_file_close(struct wal_file *file)
{
    struct error error;
    char *path = file->path;
    if (file->has_entries || file->was_announced) {
        append(file, WAL_TRAILER);
        wal_file_sync(file);
        wal_file_uncache(file);
    } else {
        if (!file->fs->remove(file->fs, path, &error))
            log_warning("%s", error.message);
        free(path);
        path = NULL;
    }
    file_close(file->file);
    free(file);
    return path;
}
