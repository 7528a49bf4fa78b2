#include "regionstore/files/saved_stamps.h"

#include "base/byte_order.h"
#include "base/clock.h"
#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"

#define FILE_NAME ".row-stamps"
#define RECORD_BYTES (2 * sizeof(uint64_t))
#define FILE_BYTES_MAX GIB

static void add_record(void *records, uint64_t hash, int64_t stamp_ms)
{
    uint8_t *record = buffer_extend(records, RECORD_BYTES);
    put_be64(record, hash);
    put_be64(record + sizeof hash, (uint64_t)stamp_ms);
}

void saved_stamps_collect(const struct row_stamps *stamps, struct buffer *records)
{
    row_stamps_visit(stamps, clock_wall_ms(), add_record, records);
}

bool saved_stamps_write(const struct region_directory *directory, struct span records,
                        struct error *error)
{
    if (records.len == 0)
        return true;
    struct file_work work = work_in(directory, error);
    const char *path = work_region_path(&work, directory, FILE_NAME);
    return work_end(&work, file_system_replace(work.fs, path, records, error));
}

bool saved_stamps_restore(const struct region_directory *directory, struct row_stamps *stamps,
                          struct error *error)
{
    struct file_work work = work_in(directory, error);
    const char *path = work_region_path(&work, directory, FILE_NAME);
    struct span records = { 0 };
    bool exists;
    const bool is_read = work_exists(&work, path, &exists) &&
                         (!exists || file_system_read_whole(work.fs, path, FILE_BYTES_MAX,
                                                            &work.arena, &records, error));
    const int64_t now_ms = clock_wall_ms();
    for (struct span record; span_take(&records, RECORD_BYTES, &record);)
        row_stamps_restore(stamps, load_be64(record.ptr),
                           (int64_t)load_be64(record.ptr + sizeof(uint64_t)), now_ms);
    return work_end(&work, is_read);
}

bool saved_stamps_inherit(const struct region_directory *heir, struct file_run files,
                          struct row_stamps *stamps, struct error *error)
{
    struct region_info parent = { .table = heir->info->table };
    const struct region_directory directory = { .fs = heir->fs,
                                                .root = heir->root,
                                                .info = &parent };
    for (size_t i = 0; i < files.count; i++) {
        struct file_name name;
        if (!files.files[i]->is_borrowed || !file_name_parse(files.files[i]->name, &name))
            continue;
        const struct span lender =
            file_name_is_reference(&name) ? name.parent_region : name.linked_region;
        if (span_equal(lender, parent.encoded_name))
            continue;
        parent.encoded_name = lender;
        if (!saved_stamps_restore(&directory, stamps, error))
            return false;
    }
    return true;
}

/* Going by way of a table drops what has passed, and what two parents both have. */
bool saved_stamps_pass_on(const struct region_directory *parents, size_t parent_count,
                          const struct region_directory *heir, struct error *error)
{
    struct row_stamps stamps = { 0 };
    struct buffer records = { 0 };
    bool is_well = true;
    for (size_t i = 0; is_well && i < parent_count; i++)
        is_well = saved_stamps_restore(&parents[i], &stamps, error);
    saved_stamps_collect(&stamps, &records);
    is_well = is_well && saved_stamps_write(heir, buffer_span(&records), error);
    buffer_release(&records);
    row_stamps_release(&stamps);
    return is_well;
}
