#include "regionstore/upkeep/saved_stamps.h"

#include "base/byte_order.h"
#include "base/clock.h"

/* The clock passes nearer stamps before any restart is over. */
#define LEAD_MS_MIN 10
#define RECORD_BYTES (2 * sizeof(uint64_t))
#define FILE_BYTES_MAX GIB

static const char *path_of(const struct kept_region *kept, struct arena *arena)
{
    return arena_format(arena, "%s/.row-stamps", region_directory_path(&kept->directory, arena));
}

static void add_record(void *records, uint64_t hash, int64_t stamp_ms)
{
    uint8_t *record = buffer_extend(records, RECORD_BYTES);
    put_be64(record, hash);
    put_be64(record + sizeof hash, (uint64_t)stamp_ms);
}

void saved_stamps_collect(struct kept_region *kept)
{
    row_stamps_visit(&kept->region->stamps, clock_wall_ms() + LEAD_MS_MIN, add_record,
                     &kept->unsaved_stamps);
}

bool saved_stamps_write(struct kept_region *kept, struct error *error)
{
    if (buffer_length(&kept->unsaved_stamps) == 0)
        return true;
    struct file_system *fs = kept->directory.fs;
    struct arena arena = { 0 };
    const bool is_written =
        file_system_make_path(fs, region_directory_path(&kept->directory, &arena), error) &&
        file_system_replace(fs, path_of(kept, &arena), buffer_span(&kept->unsaved_stamps), error);
    arena_release(&arena);
    if (is_written)
        buffer_release(&kept->unsaved_stamps);
    return is_written;
}

bool saved_stamps_restore(struct kept_region *kept, struct error *error)
{
    struct file_system *fs = kept->directory.fs;
    struct arena arena = { 0 };
    const char *path = path_of(kept, &arena);
    struct file_status status;
    struct span records = { 0 };
    const bool is_read =
        fs->stat(fs, path, &status, error) &&
        (status.kind == FILE_ABSENT ||
         file_system_read_whole(fs, path, FILE_BYTES_MAX, &arena, &records, error));
    const int64_t now_ms = clock_wall_ms();
    for (struct span record; span_take(&records, RECORD_BYTES, &record);)
        row_stamps_restore(&kept->region->stamps, load_be64(record.ptr),
                           (int64_t)load_be64(record.ptr + sizeof(uint64_t)), now_ms);
    arena_release(&arena);
    return is_read;
}
