#include "tests/control/crash_points.h"

#include "tests/support/unit.h"

#define SYNCS (FILE_ACTION_SYNC | FILE_ACTION_SYNC_DIRECTORY)

static void keep(struct crash_points *crashes, bool is_power_loss)
{
    crashes->points = memory_resize(crashes->points, crashes->count + 1, sizeof *crashes->points);
    crashes->points[crashes->count++] =
        (struct crash_point){ is_power_loss ? memory_file_system_after_power_loss(crashes->fs)
                                            : memory_file_system_after_kill(crashes->fs),
                              is_power_loss, crashes->steps_seen };
}

/* Only a sync changes what a power loss leaves, and only the others what a kill does. */
static bool observe(void *context, enum file_action action)
{
    struct crash_points *crashes = context;
    if (action == FILE_ACTION_READ)
        return false;
    const unsigned steps_done = crashes->steps_done;
    const bool has_stepped = steps_done != crashes->steps_seen;
    const bool has_synced = crashes->last_change & SYNCS;
    crashes->steps_seen = steps_done;
    if (has_stepped || has_synced)
        keep(crashes, true);
    if (has_stepped || !has_synced)
        keep(crashes, false);
    crashes->last_change = action;
    crashes->change_count += (action & SYNCS) == 0;
    return false;
}

void crash_points_begin(struct crash_points *crashes, struct file_system *fs)
{
    *crashes = (struct crash_points){ .fs = fs };
    memory_file_system_observe(fs, (struct file_observer){ observe, crashes });
}

void crash_points_step(struct crash_points *crashes, bool has_succeeded)
{
    require(has_succeeded);
    crashes->steps_done++;
}

void crash_points_end(struct crash_points *crashes)
{
    memory_file_system_observe(crashes->fs, (struct file_observer){ 0 });
    crashes->steps_seen = crashes->steps_done;
    keep(crashes, true);
}

void crash_points_release(struct crash_points *crashes)
{
    for (size_t i = 0; i < crashes->count; i++)
        memory_file_system_destroy(crashes->points[i].remains);
    memory_file_system_destroy(crashes->fs);
    free(crashes->points);
}
