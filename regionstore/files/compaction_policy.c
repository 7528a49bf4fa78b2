#include "regionstore/files/compaction_policy.h"

#include <xxhash.h>

/* When a family is stuck, a run must be this much better than an older one to displace it. */
#define STUCK_MARGIN 1.05

struct run {
    size_t first;
    size_t count;
    uint64_t bytes;
    uint64_t largest_bytes;
};

static const struct hfile_info *info_of(const struct store_file *file)
{
    return hfile_info(file->hfile);
}

/* The newest file stays, since it records how far the WAL has been flushed. */
static struct compaction_choice find_expired(const struct family_schema *family,
                                             struct store_file *const *files, size_t count,
                                             int64_t now_ms)
{
    struct compaction_choice choice = { COMPACT_NOTHING, 0, 0 };
    if (family->ttl_ms == TTL_FOREVER || family->min_versions > 0)
        return choice;
    for (size_t i = count - 1; i > 0; i--) {
        if (info_of(files[i])->max_timestamp < now_ms - family->ttl_ms)
            choice = (struct compaction_choice){ COMPACT_EXPIRED, i, choice.count + 1 };
        else if (choice.count > 0)
            break;
    }
    return choice;
}

/* The jitter comes from a file's name, so it differs between regions but not between checks. */
static double major_period_ms(const struct compaction_settings *settings, const char *name)
{
    const double chance = (double)XXH3_64bits(name, strlen(name)) / (double)UINT64_MAX;
    return (double)settings->major_period_ms * (1 + settings->major_jitter * (1 - 2 * chance));
}

static bool is_major_due(const struct compaction_settings *settings,
                         const struct family_schema *family, struct store_file *const *files,
                         size_t count, int64_t now_ms)
{
    if (settings->major_period_ms <= 0 || (int64_t)count >= settings->files_max)
        return false;
    int64_t oldest_ms = now_ms;
    for (size_t i = 0; i < count; i++)
        oldest_ms = MIN(oldest_ms, MAX(info_of(files[i])->created_ms, 0));
    if ((double)(now_ms - oldest_ms) <= major_period_ms(settings, files[count - 1]->name))
        return false;
    /* A lone file is rewritten only to be rid of expired cells. */
    return count > 1 || (family->ttl_ms != TTL_FOREVER &&
                         info_of(files[0])->min_timestamp < now_ms - family->ttl_ms);
}

static bool is_worthwhile(const struct compaction_settings *settings, const struct run *run)
{
    const double others_bytes = (double)(run->bytes - run->largest_bytes);
    return run->bytes <= (uint64_t)settings->file_bytes_max &&
           (run->bytes < (uint64_t)settings->small_file_bytes ||
            (double)run->largest_bytes <= others_bytes * settings->ratio);
}

static bool is_better(const struct run *run, const struct run *best, bool is_stuck)
{
    if (is_stuck && best->count > 0)
        return (double)run->count / (double)run->bytes >
               (double)best->count / (double)best->bytes * STUCK_MARGIN;
    return run->count > best->count || (run->count == best->count && run->bytes < best->bytes);
}

/* Tries every run of neighbours, from the oldest file on. */
static struct run explore(const struct compaction_settings *settings,
                          struct store_file *const *files, size_t count, bool is_stuck)
{
    struct run best = { 0 };
    struct run smallest = { .bytes = UINT64_MAX };
    for (size_t end = count; end > 0; end--) {
        struct run run = { .first = end };
        while (run.first > 0 && (int64_t)run.count < settings->files_max) {
            const uint64_t bytes = info_of(files[--run.first])->bytes;
            run.count++;
            run.bytes += bytes;
            run.largest_bytes = MAX(run.largest_bytes, bytes);
            if ((int64_t)run.count < MAX(settings->files_min, 2))
                continue;
            if (run.bytes < smallest.bytes)
                smallest = run;
            if (is_worthwhile(settings, &run) && is_better(&run, &best, is_stuck))
                best = run;
        }
    }
    return best.count == 0 && is_stuck ? smallest : best;
}

struct compaction_choice compaction_choose(const struct compaction_settings *settings,
                                           const struct family_schema *family,
                                           struct store_file *const *files, size_t count,
                                           bool is_major_requested, int64_t now_ms)
{
    if (count == 0)
        return (struct compaction_choice){ COMPACT_NOTHING, 0, 0 };
    if (is_major_requested)
        return (struct compaction_choice){ COMPACT_MAJOR, 0, count };
    const struct compaction_choice expired = find_expired(family, files, count, now_ms);
    if (expired.kind == COMPACT_EXPIRED)
        return expired;

    size_t eligible = count;
    while (eligible > 0 && !files[eligible - 1]->is_borrowed &&
           info_of(files[eligible - 1])->bytes > (uint64_t)settings->file_bytes_max)
        eligible--;
    for (size_t i = 0; i < eligible; i++)
        if (files[i]->is_borrowed)
            return (struct compaction_choice){ COMPACT_MINOR, 0, eligible };
    if (eligible > 0 && is_major_due(settings, family, files, eligible, now_ms))
        return (struct compaction_choice){ eligible == count ? COMPACT_MAJOR : COMPACT_MINOR, 0,
                                           eligible };

    const struct run run =
        explore(settings, files, eligible, (int64_t)count >= settings->blocking_files);
    return (struct compaction_choice){ run.count > 0 ? COMPACT_MINOR : COMPACT_NOTHING, run.first,
                                       run.count };
}
