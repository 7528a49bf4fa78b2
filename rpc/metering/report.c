/* Each core in turn appends its own entries to lists; those of one name are then merged. */
#include "rpc/metering/report.h"

#include <stdlib.h>

#include "base/clock.h"
#include "rpc/core.h"

/* While a core has it, the gathering thread waits. */
struct gathering {
    struct rpc_core *core;
    struct arena *arena;
    struct rpc_report *report;
    struct buffer users;
    struct buffer clients;
    struct buffer methods;
    struct buffer hot_rows;
    struct buffer slow_calls;
};

#define APPEND(list, type) ((type *)memset(buffer_extend(list, sizeof(type)), 0, sizeof(type)))

static double per_second(const struct rpc_core *core, uint64_t in_last_period)
{
    const uint64_t period_ns = core->meter.last_period_ns;
    return period_ns == 0 ? 0 : (double)in_last_period * NS_PER_SECOND / (double)period_ns;
}

static struct usage_report report_usage(const struct rpc_core *core, const struct usage *usage,
                                        uint64_t connections_open)
{
    struct usage_report report = { .connections_open = connections_open };
    for (unsigned kind = 0; kind < USAGE_KINDS; kind++) {
        report.totals[kind] = usage->totals[kind];
        report.per_second[kind] = per_second(core, usage->in_last_period[kind]);
    }
    return report;
}

static void add_usage(struct usage_report *into, const struct usage_report *more)
{
    into->connections_open += more->connections_open;
    for (unsigned kind = 0; kind < USAGE_KINDS; kind++) {
        into->totals[kind] += more->totals[kind];
        into->per_second[kind] += more->per_second[kind];
    }
}

static void gather_parties(struct gathering *gathering, const struct roster *roster,
                           struct buffer *list)
{
    const struct party *each;
    LIST_FOREACH (each, &roster->all, link)
        *APPEND(list, struct party_report) = (struct party_report){
            .user = arena_copy(gathering->arena, each->name),
            .address = each->address,
            .usage = report_usage(gathering->core, &each->usage, (uint64_t)each->open_connections),
        };
}

static void gather_queues(struct gathering *gathering)
{
    struct rpc_report *report = gathering->report;
    const struct scheduler *scheduler = &gathering->core->scheduler;
    report->queue_count = 0;
    for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
        const struct call_queue *queue = &scheduler->queues[kind];
        if (queue->policy.handlers == 0)
            continue;
        struct queue_report *sum = &report->queues[report->queue_count++];
        sum->name = queue->policy.name;
        sum->handlers = queue->policy.handlers;
        sum->length_max = queue->policy.length_max;
        sum->length += queue->length;
        sum->parked += queue->loading_count + queue->awaiting_load_count;
        for (enum queue_count count = 0; count < QUEUE_COUNTS; count++)
            sum->counts[count] += queue->counts[count];
    }
}

static void add_series(struct method_report *into, const struct latency_series *series)
{
    durations_merge(&into->all, &series->all);
    durations_merge(&into->recent, &series->in_last_period);
}

static void gather_latencies(struct gathering *gathering)
{
    const struct latencies *latencies = &gathering->core->meter.latencies;
    add_series(&gathering->report->waits, &latencies->waits);
    for (const struct latency_series *each = latencies->methods; each != NULL; each = each->next) {
        struct method_report *method = APPEND(&gathering->methods, struct method_report);
        method->name = each->method;
        add_series(method, each);
    }
}

static void gather_hot_rows(struct gathering *gathering)
{
    const struct rpc_core *core = gathering->core;
    const struct hot_row_table *table = core->meter.hot_rows.of_last_period;
    for (size_t i = 0; i < HOT_ROW_SLOTS; i++) {
        const struct hot_row *row = &table->rows[i];
        if (table->slots[i].heat == 0 || row->sample_count < HOT_ROW_SAMPLES_MIN)
            continue;
        *APPEND(&gathering->hot_rows, struct hot_row_report) = (struct hot_row_report){
            .table = arena_copy(gathering->arena, span_of(row->table, row->table_bytes)),
            .row = arena_copy(gathering->arena, span_of(row->row, row->row_bytes)),
            .is_cut = row->is_cut,
            .reads_per_second = per_second(core, row->counts[ROW_READ]),
            .writes_per_second = per_second(core, row->counts[ROW_WRITTEN]),
        };
    }
}

static void gather_slow_calls(struct gathering *gathering)
{
    const struct slow_calls *slow = &gathering->core->meter.slow_calls;
    gathering->report->slow_call_total += slow->total;
    for (size_t i = 0; i < MIN(slow->total, SLOW_CALLS_KEPT); i++) {
        struct slow_call_report *call = APPEND(&gathering->slow_calls, struct slow_call_report);
        *call = slow->latest[i].report;
        call->user = arena_copy(gathering->arena, call->user);
        call->region = arena_copy(gathering->arena, call->region);
    }
}

static void gather_on_core(void *argument)
{
    struct gathering *gathering = argument;
    const struct rpc_core *core = gathering->core;
    struct core_report *report = &gathering->report->cores[core->index];
    *report = (struct core_report){
        .usage = report_usage(core, &core->meter.usage,
                              counter_read(&core->counters[COUNT_CONNECTIONS_OPEN])),
        .queued_calls = core->scheduler.queued_count + core->scheduler.next_burst.count,
        .open_calls = counter_read(&core->counters[COUNT_CALLS_OPEN]),
        .open_scanners = counter_read(&core->counters[COUNT_SCANNERS_OPEN]),
    };
    add_usage(&gathering->report->usage, &report->usage);
    gathering->report->open_call_bytes += counter_read(&core->small_call_bytes);
    gather_queues(gathering);
    gather_parties(gathering, &core->users, &gathering->users);
    gather_parties(gathering, &core->clients, &gathering->clients);
    gather_latencies(gathering);
    gather_hot_rows(gathering);
    gather_slow_calls(gathering);
}

typedef int entry_order(const void *left, const void *right);

struct entry_type {
    size_t bytes;
    entry_order *by_name;
    void (*merge)(void *into, const void *more); /* NULL to keep entries of one name apart. */
    entry_order *by_rank;
};

/* Moves the list to the arena, with one entry for each name, in order of rank. */
static void *finish(struct buffer *list, const struct entry_type *type, struct arena *arena,
                    size_t *count)
{
    const size_t gathered_count = buffer_length(list) / type->bytes;
    uint8_t *entries = arena_alloc(arena, buffer_length(list));
    span_put(entries, buffer_span(list));
    buffer_release(list);
    *count = gathered_count;
    if (type->merge != NULL) {
        qsort(entries, gathered_count, type->bytes, type->by_name);
        *count = MIN(gathered_count, 1);
        for (size_t i = 1; i < gathered_count; i++) {
            uint8_t *last = entries + (*count - 1) * type->bytes;
            const uint8_t *entry = entries + i * type->bytes;
            if (type->by_name(last, entry) == 0)
                type->merge(last, entry);
            else
                memmove(entries + (*count)++ * type->bytes, entry, type->bytes);
        }
    }
    qsort(entries, *count, type->bytes, type->by_rank);
    return entries;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int parties_by_name(const void *left, const void *right)
{
    const struct party_report *a = left;
    const struct party_report *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : span_compare(a->user, b->user);
}

static void merge_parties(void *into, const void *more)
{
    add_usage(&((struct party_report *)into)->usage, &((const struct party_report *)more)->usage);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct usage_report *a = &((const struct party_report *)left)->usage;
    const struct usage_report *b = &((const struct party_report *)right)->usage;
    int order = COMPARE(b->per_second[USAGE_CPU_NS], a->per_second[USAGE_CPU_NS]);
    if (order == 0)
        order = COMPARE(b->totals[USAGE_CPU_NS], a->totals[USAGE_CPU_NS]);
    return order != 0 ? order : parties_by_name(left, right);
}

static struct party_report *finish_parties(struct buffer *list, struct arena *arena, size_t *count)
{
    static const struct entry_type type = { sizeof(struct party_report), parties_by_name,
                                            merge_parties, heaviest_first };
    struct party_report *parties = finish(list, &type, arena, count);
    for (size_t i = 0; i < *count; i++) {
        const double *rates = parties[i].usage.per_second;
        parties[i].connects_per_query =
            rates[USAGE_BRIEF_CONNECTIONS] >= 1 &&
            rates[USAGE_BRIEF_CONNECTIONS] >= rates[USAGE_CONNECTIONS] / 2;
    }
    return parties;
}

static int methods_by_name(const void *left, const void *right)
{
    return strcmp(((const struct method_report *)left)->name,
                  ((const struct method_report *)right)->name);
}

static void merge_methods(void *into, const void *more)
{
    struct method_report *sum = into;
    const struct method_report *method = more;
    durations_merge(&sum->all, &method->all);
    durations_merge(&sum->recent, &method->recent);
}

static int rows_by_name(const void *left, const void *right)
{
    const struct hot_row_report *a = left;
    const struct hot_row_report *b = right;
    const int order = span_compare(a->table, b->table);
    return order != 0 ? order : span_compare(a->row, b->row);
}

static void merge_rows(void *into, const void *more)
{
    struct hot_row_report *sum = into;
    const struct hot_row_report *row = more;
    sum->is_cut |= row->is_cut;
    sum->reads_per_second += row->reads_per_second;
    sum->writes_per_second += row->writes_per_second;
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_row_report *a = left;
    const struct hot_row_report *b = right;
    const int order = COMPARE(b->reads_per_second + b->writes_per_second,
                              a->reads_per_second + a->writes_per_second);
    return order != 0 ? order : rows_by_name(left, right);
}

static int newest_first(const void *left, const void *right)
{
    return COMPARE(((const struct slow_call_report *)right)->ended_at_ms,
                   ((const struct slow_call_report *)left)->ended_at_ms);
}

struct rpc_report *rpc_report_gather(struct rpc_server *server, struct arena *arena)
{
    static const struct entry_type method_type = { sizeof(struct method_report), methods_by_name,
                                                   merge_methods, methods_by_name };
    static const struct entry_type row_type = { sizeof(struct hot_row_report), rows_by_name,
                                                merge_rows, hottest_first };
    static const struct entry_type slow_call_type = { .bytes = sizeof(struct slow_call_report),
                                                      .by_rank = newest_first };

    struct rpc_report *report = ARENA_NEW(arena, struct rpc_report, 1);
    report->core_count = server->core_count;
    report->cores = ARENA_NEW(arena, struct core_report, server->core_count);
    report->queues = ARENA_NEW(arena, struct queue_report, QUEUE_KINDS);
    report->waits.name = "queue";
    report->open_call_bytes = server->large_call_bytes;
    struct gathering gathering = { .arena = arena, .report = report };
    for (unsigned i = 0; i < server->core_count; i++) {
        gathering.core = &server->cores[i];
        executor_call(gathering.core->executor, gather_on_core, &gathering);
    }

    report->users = finish_parties(&gathering.users, arena, &report->user_count);
    report->clients = finish_parties(&gathering.clients, arena, &report->client_count);
    report->methods = finish(&gathering.methods, &method_type, arena, &report->method_count);
    report->hot_rows = finish(&gathering.hot_rows, &row_type, arena, &report->hot_row_count);
    report->hot_row_count = MIN(report->hot_row_count, HOT_ROWS_REPORTED_MAX);
    report->slow_calls =
        finish(&gathering.slow_calls, &slow_call_type, arena, &report->slow_call_count);
    report->slow_call_count = MIN(report->slow_call_count, SLOW_CALLS_KEPT);
    return report;
}
