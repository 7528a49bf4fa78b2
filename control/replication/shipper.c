#include "control/replication/shipper.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "control/replication/couriers.h"
#include "regionstore/wal/wal_tail.h"

/* Positions that come quicker than this are saved together. */
#define SAVE_PERIOD_NS (50 * NS_PER_MS)
/* Without it, each write to a table that is not replicated would wake the shipper. */
#define PAUSE_AFTER_SKIPPING_NS NS_PER_MS
#define IDLE_NS_BEFORE_RELEASE NS_PER_SECOND
#define BATCHES_PER_SECOND_OF_BANDWIDTH 10
/* Reading stops this often to note its progress, even if it has found nothing to ship. */
#define READ_ENTRIES_MAX 100000

/* A failure halves the batches, as a sink may drop a connection rather than say "too big". */
#define BATCH_BYTES_AFTER_FAILURES (16 * KIB)
#define SUCCESSES_BEFORE_DOUBLING 64

/* Before it counts as damage, since a shared file system may show a file late. */
#define SEARCHES_FOR_MISSING_LOG 10

struct shipper {
    struct replication *replication;
    struct lane *lane;
    struct peer *peer;
    const struct replication_settings *settings;
    struct worker *thread;
    struct task task;
    struct couriers *couriers;
    atomic_bool is_interrupted;

    /* The peer, as of that generation. */
    uint64_t generation;
    struct arena config_arena;
    struct entry_filter filter;
    bool may_ship;
    uint64_t bandwidth;

    struct queued_log *log;
    struct wal_tail *tail;
    uint64_t position; /* Acknowledged. */
    struct batch filling;
    struct batch flying; /* Under way, if it has entries. */
    uint64_t flying_end;
    struct arena route_arena;
    size_t part_count;

    /* The peer lacks a table or family for what lies before this, so deleted ones are left out. */
    uint64_t refused_end;
    struct deletions deletions;

    size_t batch_bytes_max;
    unsigned successes; /* Since batch_bytes_max changed. */
    unsigned failures;  /* In a row. */
    unsigned searches;
    uint64_t save_allowed_ns;
    bool has_unsaved_position;
};

static bool has_new_orders(const struct shipper *shipper)
{
    return shipper->is_interrupted || shipper->generation != shipper->peer->generation;
}

static void take_orders(struct shipper *shipper)
{
    const struct peer *peer = shipper->peer;
    struct arena *arena = &shipper->config_arena;
    if (shipper->generation == peer->generation)
        return;
    arena_release(arena);
    replication_lock(shipper->replication);
    shipper->generation = peer->generation;
    shipper->may_ship = peer->is_enabled && peer->refusal.message[0] == '\0';
    const struct span packed = arena_copy(arena, peer->config);
    shipper->lane->trouble.message[0] = '\0';
    replication_unlock(shipper->replication);
    const Pb__ReplicationPeer *config =
        protobuf_unpack(&pb__replication_peer__descriptor, packed, arena);
    shipper->filter.selection = selection_of(config, arena);
    shipper->bandwidth =
        (uint64_t)MAX(config->bandwidth != 0 ? config->bandwidth : shipper->settings->bandwidth, 0);
    shipper->failures = 0;
}

/* Waiting. */

static void save_if_due(struct shipper *shipper, uint64_t now_ns)
{
    if (!shipper->has_unsaved_position || now_ns < shipper->save_allowed_ns)
        return;
    shipper->has_unsaved_position = false;
    shipper->save_allowed_ns = now_ns + SAVE_PERIOD_NS;
    zookeeper_session_wake(shipper->replication->options.session);
}

/* May return early. A shipper with nothing to do keeps no batch's memory, and no timer. */
static void doze(struct shipper *shipper, unsigned reasons, uint64_t deadline_ns)
{
    const uint64_t now_ns = clock_monotonic_ns();
    const bool may_release = shipper->filling.read_count == 0 && shipper->filling.parts != NULL;
    const uint64_t release_ns = may_release ? now_ns + IDLE_NS_BEFORE_RELEASE : NO_DEADLINE;
    save_if_due(shipper, now_ns);
    if (shipper->has_unsaved_position)
        deadline_ns = MIN(deadline_ns, shipper->save_allowed_ns);
    bell_wait(&shipper->lane->bell, reasons | BELL_ORDERS, MIN(deadline_ns, release_ns));
    if (clock_monotonic_ns() >= release_ns) {
        batch_release(&shipper->filling);
        batch_release(&shipper->flying);
    }
}

/* False if new orders cut it short. */
static bool sleep_until(struct shipper *shipper, uint64_t deadline_ns)
{
    while (!has_new_orders(shipper) && clock_monotonic_ns() < deadline_ns)
        doze(shipper, 0, deadline_ns);
    return !has_new_orders(shipper);
}

static void await_growth(struct shipper *shipper, uint64_t seen_bytes)
{
    if (live_wal_watch(shipper->log->live, seen_bytes))
        doze(shipper, BELL_GROWTH, NO_DEADLINE);
}

/* Taking note. */

static void note_waiting_since(struct shipper *shipper, int64_t write_time_ms)
{
    replication_lock(shipper->replication);
    shipper->lane->waiting_since_ms = write_time_ms;
    replication_unlock(shipper->replication);
}

static void note_delivery(struct peer_report *totals, const struct batch *batch)
{
    totals->shipped_entries += batch->entry_count;
    totals->shipped_bytes += batch->bytes;
    totals->shipped_batches++;
    totals->last_shipped_ms = clock_wall_ms();
    totals->last_shipped_age_ms = (uint64_t)MAX(totals->last_shipped_ms - batch->last_write_ms, 0);
}

/* The peer has all that it is to get of the batch, which ends there. */
static void advance(struct shipper *shipper, struct batch *batch, uint64_t position)
{
    const bool was_failing = shipper->failures > 0;
    replication_lock(shipper->replication);
    shipper->log->position = position;
    shipper->peer->totals.read_entries += batch->read_count;
    if (batch->entry_count > 0)
        note_delivery(&shipper->peer->totals, batch);
    shipper->lane->waiting_since_ms =
        shipper->filling.entry_count > 0 ? shipper->filling.first_write_ms : 0;
    shipper->lane->trouble.message[0] = '\0';
    replication_unlock(shipper->replication);
    if (was_failing)
        log_info("shipping to the peer %s again", shipper->peer->id);
    shipper->failures = 0;
    /* What was skipped costs little to skip again, so that is saved less eagerly. */
    shipper->has_unsaved_position |=
        batch->entry_count > 0 || position / (16 * MIB) != shipper->position / (16 * MIB);
    shipper->position = position;
    save_if_due(shipper, clock_monotonic_ns());
    batch_reset(batch, shipper->part_count);
}

static void finish_log(struct shipper *shipper)
{
    replication_lock(shipper->replication);
    shipper->log->is_shipped = true;
    shipper->lane->waiting_since_ms = 0;
    shipper->lane->trouble.message[0] = '\0';
    replication_unlock(shipper->replication);
    shipper->log = NULL;
    shipper->refused_end = 0;
    zookeeper_session_wake(shipper->replication->options.session);
}

static void back_off(struct shipper *shipper, const struct error *error)
{
    replication_lock(shipper->replication);
    const bool is_news = strcmp(shipper->lane->trouble.message, error->message) != 0;
    if (shipper->lane->trouble.message[0] == '\0')
        shipper->lane->troubled_since_ms = clock_wall_ms();
    shipper->lane->trouble = *error;
    shipper->peer->totals.failures++;
    replication_unlock(shipper->replication);
    shipper->failures++;
    if (is_news)
        log_warning("cannot ship to the peer %s for now: %s", shipper->peer->id, error->message);
    const int64_t pauses = MIN((int64_t)shipper->failures, shipper->settings->retry_pauses_max);
    const int64_t pause_ms = MIN(pauses * shipper->settings->retry_pause_ms, INT32_MAX);
    sleep_until(shipper, clock_monotonic_ns() + (uint64_t)pause_ms * NS_PER_MS);
}

/* Shipping one log. */

enum outcome {
    CARRY_ON,
    START_AGAIN, /* At once, from the acknowledged position or with the next log. */
    FAILED,
};

struct extent {
    bool is_final;
    uint64_t bytes;
};

/* Take it before looking for new orders: then a write that follows a change is read under it. */
static struct extent extent_of(const struct queued_log *log)
{
    if (log->live == NULL)
        return (struct extent){ true, WAL_TAIL_WHOLE_FILE };
    const bool is_final = live_wal_is_finished(log->live);
    return (struct extent){ is_final, live_wal_shippable_bytes(log->live) };
}

/* Ends in WAL_TAIL_ENTRY if the batch is full. */
static enum wal_tail_step fill(struct shipper *shipper, struct extent extent, struct error *error)
{
    struct batch *batch = &shipper->filling;
    size_t bytes_max = shipper->batch_bytes_max;
    if (shipper->bandwidth > 0)
        bytes_max = MIN(bytes_max, 1 + shipper->bandwidth / BATCHES_PER_SECOND_OF_BANDWIDTH);
    if (batch->read_count == 0)
        batch_reset(batch, shipper->part_count);
    while (batch->bytes < bytes_max &&
           batch->entry_count < (uint64_t)shipper->settings->batch_entries_max &&
           batch->read_count < batch->entry_count + READ_ENTRIES_MAX) {
        const bool was_refused =
            shipper->refused_end > 0 && wal_tail_offset(shipper->tail) < shipper->refused_end;
        struct wal_entry entry;
        const enum wal_tail_step step = wal_tail_next(shipper->tail, extent.bytes, &entry, error);
        if (step != WAL_TAIL_ENTRY)
            return step;
        shipper->filter.deletions = was_refused ? &shipper->deletions : NULL;
        batch_add(batch, &shipper->filter, &entry);
        if (was_refused && wal_tail_offset(shipper->tail) >= shipper->refused_end)
            break;
    }
    return WAL_TAIL_ENTRY;
}

/* All of the peer's shippers book their batches on one time line. */
static bool await_bandwidth(struct shipper *shipper)
{
    if (shipper->bandwidth == 0)
        return true;
    replication_lock(shipper->replication);
    const uint64_t start_ns = MAX(shipper->peer->next_batch_ns, clock_monotonic_ns());
    shipper->peer->next_batch_ns =
        start_ns + shipper->filling.bytes * NS_PER_SECOND / shipper->bandwidth;
    replication_unlock(shipper->replication);
    return sleep_until(shipper, start_ns);
}

static enum outcome launch(struct shipper *shipper, struct error *error)
{
    struct route route;
    note_waiting_since(shipper, shipper->filling.first_write_ms);
    arena_release(&shipper->route_arena);
    if (!peer_sinks_route(shipper->peer->sinks, &shipper->is_interrupted, &shipper->route_arena,
                          &route, error))
        return FAILED;
    if (route.count != shipper->filling.part_count ||
        memcmp(route.cluster_id, shipper->filter.peer_id, CLUSTER_ID_BYTES) != 0) {
        memcpy(shipper->filter.peer_id, route.cluster_id, CLUSTER_ID_BYTES);
        shipper->part_count = route.count;
        return START_AGAIN;
    }
    if (!await_bandwidth(shipper) || has_new_orders(shipper))
        return START_AGAIN;
    if (!couriers_send(shipper->couriers, &shipper->filling, &route, error))
        return FAILED;
    const struct batch empty = shipper->flying;
    shipper->flying = shipper->filling;
    shipper->flying_end = wal_tail_offset(shipper->tail);
    shipper->filling = empty;
    return CARRY_ON;
}

/* True if the batch is worth another try at once, without what this cluster has deleted. */
static bool plan_drops(struct shipper *shipper, enum delivery delivery)
{
    unsigned kind;
    if (delivery == DELIVERY_NO_TABLE && shipper->settings->drops_deleted_tables)
        kind = DELETED_TABLES;
    else if (delivery == DELIVERY_NO_FAMILY && shipper->settings->drops_deleted_families)
        kind = DELETED_FAMILIES;
    else
        return false;
    const unsigned tried = shipper->position < shipper->refused_end ? shipper->deletions.kinds : 0;
    deletions_forget(&shipper->deletions);
    shipper->deletions.kinds = tried | kind;
    shipper->refused_end = MAX(shipper->refused_end, shipper->flying_end);
    return (tried & kind) == 0;
}

static enum outcome land(struct shipper *shipper, struct error *error)
{
    struct batch *batch = &shipper->flying;
    const enum delivery delivery = couriers_await(shipper->couriers, error);
    if (delivery == DELIVERY_ACKNOWLEDGED) {
        advance(shipper, batch, shipper->flying_end);
        if (++shipper->successes % SUCCESSES_BEFORE_DOUBLING == 0)
            shipper->batch_bytes_max =
                MIN(2 * shipper->batch_bytes_max, (size_t)shipper->settings->batch_bytes_max);
        return CARRY_ON;
    }
    if (plan_drops(shipper, delivery))
        return START_AGAIN;
    const bool can_be_smaller = delivery == DELIVERY_TOO_BIG && batch->entry_count > 1;
    if (can_be_smaller || batch->bytes > BATCH_BYTES_AFTER_FAILURES)
        shipper->batch_bytes_max = 1 + MIN(shipper->batch_bytes_max, batch->bytes) / 2;
    shipper->successes = 0;
    return can_be_smaller ? START_AGAIN : FAILED;
}

/* There is nothing to ship before the tail's offset. */
static enum outcome skip(struct shipper *shipper, struct extent extent, enum wal_tail_step step)
{
    const bool has_read = shipper->filling.read_count > 0;
    /* In a file without entries the tail stays before the header. */
    const uint64_t offset =
        step == WAL_TAIL_END && !extent.is_final ? extent.bytes : wal_tail_offset(shipper->tail);
    if (offset != shipper->position || shipper->failures > 0)
        advance(shipper, &shipper->filling, offset);
    if (step == WAL_TAIL_ENTRY)
        return CARRY_ON;
    if (extent.is_final) {
        finish_log(shipper);
        return START_AGAIN;
    }
    if (has_read)
        sleep_until(shipper, clock_monotonic_ns() + PAUSE_AFTER_SKIPPING_NS);
    else
        await_growth(shipper, extent.bytes);
    return CARRY_ON;
}

static enum outcome ship_some(struct shipper *shipper, struct error *error)
{
    const struct extent extent = extent_of(shipper->log);
    const bool is_flying = shipper->flying.entry_count > 0;
    if (has_new_orders(shipper)) {
        if (is_flying)
            land(shipper, error);
        return START_AGAIN;
    }
    const enum wal_tail_step step = fill(shipper, extent, error);
    const enum outcome outcome = is_flying ? land(shipper, error) : CARRY_ON;
    if (step == WAL_TAIL_FAILED) {
        /* The entries before the fault are sound, and smaller batches will get them there. */
        if (shipper->filling.entry_count > 0)
            shipper->batch_bytes_max = MAX(shipper->filling.bytes, 1);
        return FAILED;
    }
    /* More may have been written during the call, and the next turn adds that. */
    if (is_flying)
        return outcome;
    return shipper->filling.entry_count > 0 ? launch(shipper, error) : skip(shipper, extent, step);
}

/* For a peer that is not shipped to, reads just far enough to know the lag. */
static enum outcome hold(struct shipper *shipper, struct error *error)
{
    const struct extent extent = extent_of(shipper->log);
    if (has_new_orders(shipper))
        return START_AGAIN;
    struct wal_entry entry;
    const enum wal_tail_step step = wal_tail_next(shipper->tail, extent.bytes, &entry, error);
    if (step != WAL_TAIL_ENTRY)
        return step == WAL_TAIL_END ? skip(shipper, extent, step) : FAILED;
    note_waiting_since(shipper, entry.write_time_ms);
    sleep_until(shipper, NO_DEADLINE);
    return START_AGAIN;
}

static enum outcome open_log(struct shipper *shipper, struct error *error)
{
    const struct root_directory *root = shipper->replication->options.root;
    const struct wal_tail_options options = { root->fs, root->path, shipper->log->name,
                                              shipper->position, shipper->settings->skips_damage };
    bool is_missing = false;
    shipper->tail = wal_tail_open(&options, &is_missing, error);
    if (is_missing && !options.skips_errors) {
        const struct error cause = *error;
        error_format(error, ERROR_IO,
                     "%.400s; put it back, or set hbase.hlog.split.skip.errors=true to give it up",
                     cause.message);
    }
    shipper->searches = is_missing && options.skips_errors ? shipper->searches + 1 : 0;
    if (shipper->searches < SEARCHES_FOR_MISSING_LOG)
        return shipper->tail != NULL ? CARRY_ON : FAILED;
    log_error("the WAL %s is gone, and the peer %s will lack what was left of it",
              shipper->log->name, shipper->peer->id);
    shipper->searches = shipper->failures = 0;
    finish_log(shipper);
    return START_AGAIN;
}

static void ship_log(struct shipper *shipper)
{
    struct error error;
    enum outcome outcome = open_log(shipper, &error);
    while (outcome == CARRY_ON)
        outcome = shipper->may_ship ? ship_some(shipper, &error) : hold(shipper, &error);
    if (shipper->tail != NULL)
        wal_tail_close(shipper->tail);
    batch_reset(&shipper->filling, shipper->part_count);
    batch_reset(&shipper->flying, shipper->part_count);
    if (outcome == FAILED && !shipper->is_interrupted)
        back_off(shipper, &error);
}

static bool take_next_log(struct shipper *shipper)
{
    replication_lock(shipper->replication);
    shipper->log = lane_next_log(shipper->lane);
    if (shipper->log != NULL)
        shipper->position = shipper->log->position;
    replication_unlock(shipper->replication);
    return shipper->log != NULL;
}

static void run(struct task *task)
{
    struct shipper *shipper = CONTAINER_OF(task, struct shipper, task);
    struct replication *replication = shipper->replication;
    while (!shipper->is_interrupted) {
        take_orders(shipper);
        if (take_next_log(shipper))
            ship_log(shipper);
        else if (shipper->lane->queue->is_claimed)
            break;
        else
            doze(shipper, BELL_GROWTH, NO_DEADLINE);
    }
    replication_lock(replication);
    struct couriers *couriers = shipper->couriers;
    shipper->couriers = NULL;
    replication_unlock(replication);
    couriers_destroy(couriers);

    replication_lock(replication);
    shipper->lane->has_shipper_ended = true;
    pthread_cond_broadcast(&replication->has_progressed);
    zookeeper_session_wake(replication->options.session);
    replication_unlock(replication);
}

struct shipper *shipper_start(struct replication *replication, struct lane *lane)
{
    const struct replication_settings *settings = &replication->options.settings;
    struct peer *peer = lane->queue->peer;
    struct shipper *shipper = memory_alloc(1, sizeof *shipper);
    *shipper = (struct shipper){
        .replication = replication,
        .lane = lane,
        .peer = peer,
        .settings = settings,
        .thread = worker_start(&(struct worker_options){ .name = "ship-read" }),
        .couriers = couriers_create(peer->sinks, (uint32_t)settings->call_timeout_ms),
        .part_count = 1,
        .deletions = { .root = replication->options.root },
        .batch_bytes_max = (size_t)settings->batch_bytes_max,
    };
    uuid_parse(replication->options.identity->cluster_id, shipper->filter.own_id);
    executor_post(worker_executor(shipper->thread), &shipper->task, run);
    return shipper;
}

void shipper_interrupt(struct shipper *shipper)
{
    shipper->is_interrupted = true;
    if (shipper->couriers != NULL)
        couriers_interrupt(shipper->couriers);
    bell_ring(&shipper->lane->bell, BELL_ORDERS);
}

void shipper_destroy(struct shipper *shipper)
{
    worker_stop(shipper->thread);
    batch_release(&shipper->filling);
    batch_release(&shipper->flying);
    deletions_forget(&shipper->deletions);
    arena_release(&shipper->route_arena);
    arena_release(&shipper->config_arena);
    free(shipper);
}
