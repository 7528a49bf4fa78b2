#include "regionstore/files/new_family.h"

#include "regionstore/files/archiving.h"
#include "regionstore/hfile/hfile_writer.h"

bool new_family_begin(const struct region_directory *directory, uint16_t family,
                      uint64_t sequence_id, int64_t now_ms, struct error *error)
{
    struct file_work work = work_in(directory, error);
    const char *folder = region_family_path(directory, family, &work.arena);
    struct file_names leftovers;
    if (!work_make_path(&work, region_directory_path(directory, &work.arena), folder) ||
        !work_list(&work, folder, &leftovers) || !archive_names(&work, folder, leftovers, now_ms))
        return work_end(&work, false);
    struct hfile_writer *writer =
        hfile_writer_create(work.fs, work_join(&work, folder, file_name_random(&work.arena)),
                            &(struct hfile_writer_options){ .created_ms = now_ms }, error);
    const struct hfile_origin origin = { .max_sequence_id = sequence_id };
    return work_end(&work, writer != NULL && hfile_writer_finish(writer, &origin, error) &&
                               work_sync(&work, folder));
}
