#include "regionstore/files/draft.h"

#include "regionstore/files/file_name.h"
#include "regionstore/files/loading.h"

struct retention_rules drafting_rules(const struct drafting *drafting, uint16_t family)
{
    const struct rewrite *rewrite = drafting->rewrite;
    return (struct retention_rules){
        .family = &rewrite->directory->schema->families[family],
        .least_read_point = rewrite->least_read_point,
        .now_ms = rewrite->now_ms,
    };
}

bool drafting_pace(struct drafting *drafting)
{
    const struct rewrite *rewrite = drafting->rewrite;
    /* A large cell is paid for in full. */
    for (; drafting->unpaced_bytes >= PACE_BYTES; drafting->unpaced_bytes -= PACE_BYTES)
        if (rewrite->pace != NULL && !rewrite->pace(rewrite->pace_context))
            return error_set(drafting->work.error, ERROR_IO, "the work was abandoned");
    return true;
}

static const char *drafts_path(struct drafting *drafting)
{
    return work_region_path(&drafting->work, drafting->rewrite->directory, DRAFTS_DIRECTORY);
}

bool draft_begin(struct drafting *drafting, struct draft *draft, uint16_t family,
                 const struct retention_rules *rules, bool has_tags)
{
    struct file_work *work = &drafting->work;
    const struct rewrite *rewrite = drafting->rewrite;
    const struct hfile_writer_options options = {
        .format = rules->family->file_format,
        .is_meta = rewrite->directory->info->is_meta,
        .has_tags = has_tags,
        .frames_zstd_in_blocks = rewrite->frames_zstd_in_blocks,
        .created_ms = rewrite->now_ms,
    };
    *draft = (struct draft){ .name = file_name_random(&work->arena), .family = family };
    retention_init(&draft->retention, rules);
    const char *folder = drafts_path(drafting);
    if (!file_system_make_path(work->fs, folder, work->error))
        return false;
    draft->writer =
        hfile_writer_create(work->fs, work_join(work, folder, draft->name), &options, work->error);
    return draft->writer != NULL;
}

bool draft_finish(struct drafting *drafting, struct draft *draft, const struct hfile_origin *origin)
{
    struct hfile_writer *writer = draft->writer;
    draft->writer = NULL;
    return hfile_writer_finish(writer, origin, drafting->work.error);
}

struct store_file *draft_commit(struct drafting *drafting, struct draft *draft)
{
    struct file_work *work = &drafting->work;
    const struct region_directory *directory = drafting->rewrite->directory;
    const char *folder = region_family_path(directory, draft->family, &work->arena);
    if (!work_make_path(work, region_directory_path(directory, &work->arena), folder) ||
        !work_rename(work, work_join(work, drafts_path(drafting), draft->name),
                     work_join(work, folder, draft->name)))
        return NULL;
    draft->is_in_family = true;
    if (!work_sync(work, folder))
        return NULL;
    return open_store_file(work, directory, draft->family, folder, draft->name);
}

static void withdraw(struct drafting *drafting, const struct draft *draft)
{
    struct file_work *work = &drafting->work;
    struct region_directory *directory = drafting->rewrite->directory;
    if (!draft->is_in_family) {
        work_discard(work, work_join(work, drafts_path(drafting), draft->name));
        return;
    }
    const char *folder = region_family_path(directory, draft->family, &work->arena);
    struct error cause;
    if (!file_system_delete_tree(work->fs, work_join(work, folder, draft->name), &cause))
        note_stray(directory, &cause);
}

void draft_end(struct drafting *drafting, struct draft *draft, bool is_kept)
{
    if (draft->name == NULL)
        return;
    if (draft->writer != NULL)
        hfile_writer_abandon(draft->writer);
    retention_release(&draft->retention);
    if (!is_kept)
        withdraw(drafting, draft);
}
