#include "control/member/barriers.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/printable.h"
#include "base/proto/files.pb-c.h"
#include "control/host/flush_service.h"
#include "control/host/region_work.h"
#include "control/znode_data.h"
#include "control/zookeeper/znode_access.h"
#include "regionstore/name_messages.h"

struct barrier {
    struct job job;
    struct zookeeper_duty answer;
    struct barriers *barriers;
    const struct barrier_kind *kind;
    const char *name;
    int64_t reached_zxid; /* Tells it from a later one of the same name. */
    struct span argument;
    const struct error *failure;
    struct arena arena;
};

struct barrier_kind {
    const char *znode;
    bool (*run)(struct host *host, struct barrier *barrier, struct error *error);
};

/* The encoded names of the table's regions that are here, in the arena. */
static struct span *regions_of(struct host *host, const char *table, size_t *count,
                               struct arena *arena)
{
    size_t total;
    host_lock(host);
    struct region **regions = host_list_regions(host, &total, arena);
    struct span *names = ARENA_NEW(arena, struct span, total);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (span_equal(regions[i]->info.table, span_of_text(table)))
            names[(*count)++] = arena_copy(arena, regions[i]->info.encoded_name);
    host_unlock(host);
    return names;
}

/* A region that has closed meanwhile was flushed by that. */
static bool flush_table(struct host *host, struct barrier *barrier, struct error *error)
{
    size_t count;
    const struct span *names = regions_of(host, barrier->name, &count, &barrier->arena);
    bool is_flushed = true;
    for (size_t i = 0; is_flushed && i < count; i++) {
        struct error absence;
        struct region *region = host_retain_region(host, names[i], &absence);
        if (region == NULL)
            continue;
        is_flushed = host_flush_families(host, region, (struct families){ 0 }, error);
        region_release(region);
    }
    return is_flushed;
}

static bool snapshot_table(struct host *host, struct barrier *barrier, struct error *error)
{
    struct arena *arena = &barrier->arena;
    Pb__SnapshotRegionParameter parameter = PB__SNAPSHOT_REGION_PARAMETER__INIT;
    parameter.snapshot =
        znode_data_unpack(&pb__snapshot_description__descriptor, barrier->argument, arena);
    if (parameter.snapshot == NULL || parameter.snapshot->table == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "the snapshot's description is malformed");
    size_t count;
    const struct span *names = regions_of(host, parameter.snapshot->table, &count, arena);
    for (size_t i = 0; i < count; i++) {
        struct region *region = host_retain_region(host, names[i], error);
        if (region == NULL)
            return false;
        parameter.region = region_info_message(&region->info, arena);
        region_release(region);
        if (!region_work_snapshot(host, protobuf_pack(&parameter.base, arena), error))
            return false;
    }
    return true;
}

static const struct barrier_kind kinds[] = {
    { "flush-table-proc", flush_table },
    { "online-snapshot", snapshot_table },
};

static const char *path_of(const struct barriers *barriers, const struct barrier_kind *kind,
                           const char *stage, const char *name, struct arena *arena)
{
    return arena_format(arena, "%s/%s/%s/%s", barriers->node->line->zookeeper.parent, kind->znode,
                        stage, name);
}

static const char *own_child(const struct barriers *barriers, const char *path, struct arena *arena)
{
    return arena_format(arena, "%s/%s", path, barriers->node->host->server_name);
}

static struct span abort_data(const struct barrier *barrier, struct arena *arena)
{
    return protobuf_pack_with_magic(
        &foreign_exception_of(barrier->failure, barrier->barriers->node->host->server_name, arena)
             ->base,
        arena);
}

static bool answer(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                   struct error *error)
{
    (void)is_in_doubt;
    const struct barrier *barrier = CONTAINER_OF(duty, struct barrier, answer);
    const struct barriers *barriers = barrier->barriers;
    struct znode_access access = { .handle = handle, .error = error };
    struct arena *arena = &access.arena;
    const char *reached = path_of(barriers, barrier->kind, "reached", barrier->name, arena);
    struct znode_content found;
    bool is_answered = znode_read(&access, reached, ZNODE_PLAIN, &found);
    if (is_answered && found.created_zxid == barrier->reached_zxid)
        is_answered =
            barrier->failure == NULL
                ? znode_add(&access, own_child(barriers, reached, arena), PROTOBUF_MAGIC)
                : znode_add(&access,
                            path_of(barriers, barrier->kind, "abort", barrier->name, arena),
                            abort_data(barrier, arena));
    arena_release(arena);
    return is_answered;
}

/* An answer that is lost leaves the barrier due, and so its work is done again. */
static void work(struct job *job, struct master_link *link)
{
    (void)link;
    struct barrier *barrier = CONTAINER_OF(job, struct barrier, job);
    struct barriers *barriers = barrier->barriers;
    const struct node *node = barriers->node;
    struct error failure, ignored;
    if (!barrier->kind->run(node->host, barrier, &failure)) {
        log_warning("%s %s failed: %s", barrier->kind->znode,
                    printable(span_of_text(barrier->name)).text, failure.message);
        barrier->failure = &failure;
    }
    zookeeper_session_run(node->zookeeper, &barrier->answer, &ignored);
    arena_release(&barrier->arena);
    free(barrier);
    barriers->is_working = false;
    zookeeper_session_wake(node->zookeeper);
}

static void begin_work(struct barriers *barriers, const struct barrier_kind *kind, const char *name,
                       struct span argument, int64_t reached_zxid)
{
    struct barrier *barrier = memory_alloc(1, sizeof *barrier);
    *barrier = (struct barrier){ .job.run = work,
                                 .answer.run = answer,
                                 .barriers = barriers,
                                 .kind = kind,
                                 .reached_zxid = reached_zxid };
    barrier->name = arena_format(&barrier->arena, "%s", name);
    barrier->argument = arena_copy(&barrier->arena, argument);
    barriers->is_working = true;
    crew_assign(barriers->crew, &barrier->job);
}

static bool take_part(struct barriers *barriers, const struct barrier_kind *kind, const char *name,
                      struct znode_access *access)
{
    struct arena *arena = &access->arena;
    const char *acquired = path_of(barriers, kind, "acquired", name, arena);
    const char *reached = path_of(barriers, kind, "reached", name, arena);
    /* Before the reads, or they could miss the answer of a job that then ends. */
    const bool is_working = barriers->is_working;
    struct znode_content announcement, abort, go_ahead, own_answer;
    if (!znode_read(access, acquired, ZNODE_PLAIN, &announcement) ||
        !znode_read(access, path_of(barriers, kind, "abort", name, arena), ZNODE_PLAIN, &abort) ||
        !znode_watch(access, reached) || !znode_read(access, reached, ZNODE_PLAIN, &go_ahead) ||
        !znode_read(access, own_child(barriers, reached, arena), ZNODE_PLAIN, &own_answer))
        return false;
    if (!announcement.exists || abort.exists || own_answer.exists)
        return true;
    if (!go_ahead.exists)
        return znode_add(access, own_child(barriers, acquired, arena), SPAN_LITERAL(""));
    barriers->is_pending = true;
    if (!is_working)
        begin_work(barriers, kind, name, announcement.data, go_ahead.created_zxid);
    return true;
}

static bool survey(struct barriers *barriers, const struct barrier_kind *kind,
                   struct znode_access *access)
{
    const char *path = arena_format(&access->arena, "%s/%s/acquired",
                                    barriers->node->line->zookeeper.parent, kind->znode);
    struct name_list announced;
    if (!znode_watch(access, path) || !znode_list_watched(access, path, &announced))
        return false;
    for (size_t i = 0; i < announced.count; i++)
        if (!take_part(barriers, kind, announced.names[i], access))
            return false;
    return true;
}

static bool tend(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                 struct error *error)
{
    struct barriers *barriers = CONTAINER_OF(duty, struct barriers, duty);
    if ((!is_in_doubt && !barriers->is_pending) || barriers->node->host->is_stopping)
        return true;
    barriers->is_pending = false;
    struct znode_access access = { .handle = handle, .error = error };
    bool is_surveyed = true;
    for (size_t i = 0; is_surveyed && i < COUNT_OF(kinds); i++)
        is_surveyed = survey(barriers, &kinds[i], &access);
    arena_release(&access.arena);
    return is_surveyed;
}

bool barriers_start(struct barriers *barriers, struct node *node, struct crew *crew,
                    struct error *error)
{
    *barriers = (struct barriers){ .duty.run = tend, .node = node, .crew = crew };
    return zookeeper_session_add(node->zookeeper, &barriers->duty, error);
}

/* The errand comes after any run of the duty that has not seen the stop. */
void barriers_stop(struct barriers *barriers)
{
    struct error ignored;
    zookeeper_session_run(barriers->node->zookeeper, &barriers->duty, &ignored);
}
