#include "tools/dorsal-bench/run.h"

#include "base/clock.h"
#include "rpc/client/direct/region_upkeep.h"
#include "tools/dorsal-bench/first_read.h"
#include "tools/dorsal-bench/idlers.h"
#include "tools/dorsal-bench/midway_flush.h"
#include "tools/dorsal-bench/report.h"
#include "tools/dorsal-bench/table_plan.h"

/* The loop turns on for this long after the end, so that the server sees the connections close. */
#define FAREWELL_NS (20 * NS_PER_MS)
#define DEADLINE_CHECK_PERIOD_NS (5 * NS_PER_MS)
#define SCHEDULE_CHECK_PERIOD_NS (100 * NS_PER_US) /* Unless that would end every sleep. */

/* wait pauses for this share of the time so far, which bounds both its error and its load. */
#define WAIT_PAUSE_DIVISOR 100

enum stage {
    STAGE_SETTING_UP,
    STAGE_GENERATING,
    STAGE_ENDED
};

struct run {
    const struct options *options;
    struct loop_group *loops;
    struct network network;
    struct client_cluster cluster;

    enum stage stage;
    uint64_t start_ns;
    uint64_t end_ns;
    struct loop_timer deadline_timer;
    bool has_succeeded;
    struct error error; /* While setting up, the latest reason for a retry. */

    struct task lookup_task;
    struct client_region_lookup lookup;
    bool has_created;
    struct arena plan_arena;
    struct client_table_creation creation;
    struct client_region_upkeep upkeep;
    struct first_read first_read;
    struct midway_flush midway_flush;
    struct generator *generator;
    struct idlers *idlers;
};

static void end_run(void *context, const struct error *failure)
{
    struct run *run = context;
    if (run->stage == STAGE_ENDED)
        return;
    run->stage = STAGE_ENDED;
    run->end_ns = clock_monotonic_ns();
    run->has_succeeded = failure == NULL;
    if (failure != NULL)
        run->error = *failure;
}

static void check_deadlines(struct loop_timer *timer)
{
    struct run *run = CONTAINER_OF(timer, struct run, deadline_timer);
    const uint64_t now_ns = loop_now_ns(run->network.loop);
    if (run->stage == STAGE_ENDED && now_ns >= run->end_ns + FAREWELL_NS) {
        loop_group_stop(run->loops);
    } else if (run->stage == STAGE_SETTING_UP &&
               now_ns >= run->start_ns + run->options->timeout_ns) {
        struct error error;
        error_format(&error, ERROR_IO, "no answer from %s within %g s%s%s", run->options->server,
                     (double)run->options->timeout_ns / NS_PER_SECOND,
                     run->error.message[0] == '\0' ? "" : "; last: ", run->error.message);
        end_run(run, &error);
    }
}

static void look_up_after(struct run *run, uint64_t delay_ns)
{
    run->network.client.schedule(&run->network.client, &run->lookup_task,
                                 (uint32_t)(delay_ns / NS_PER_MS));
}

static void created(struct client_errand *errand, const struct error *failure)
{
    struct run *run = CONTAINER_OF(errand, struct run, creation.errand);
    if (failure != NULL)
        end_run(run, failure);
    else
        look_up_after(run, 0);
}

static void retry_lookup(struct run *run, const struct error *reason)
{
    run->error = *reason;
    look_up_after(run, (clock_monotonic_ns() - run->start_ns) / WAIT_PAUSE_DIVISOR);
}

static void first_read_ended(struct client_errand *errand, const struct error *failure)
{
    struct run *run = CONTAINER_OF(errand, struct run, first_read.errand);
    if (run->first_read.was_answered)
        end_run(run, failure);
    else if (run->stage != STAGE_ENDED)
        retry_lookup(run, failure);
}

static void settled(struct client_errand *errand, const struct error *failure)
{
    end_run(CONTAINER_OF(errand, struct run, upkeep.errand), failure);
}

static void start_load(struct run *run)
{
    const struct options *options = run->options;
    const struct client_region *regions = run->lookup.regions;
    for (size_t i = 1; i < run->lookup.region_count; i++) {
        if (strcmp(regions[i].address, regions[0].address) != 0) {
            struct error error;
            error_format(&error, ERROR_IO, "table %s is on several servers, %s and %s",
                         options->table, regions[0].address, regions[i].address);
            end_run(run, &error);
            return;
        }
    }
    run->stage = STAGE_GENERATING;
    if (options->flushes_midway)
        midway_flush_schedule(&run->midway_flush, &run->lookup,
                              options->warm_up_ns + options->duration_ns / 4);
    if (options->command == COMMAND_IDLE)
        run->idlers = idlers_start(options, &run->network, &run->lookup, end_run, run);
    else
        run->generator = generator_start(options, &run->network, &run->lookup, end_run, run);
}

static void start_command(struct run *run)
{
    const struct options *options = run->options;
    switch (options->command) {
    case COMMAND_SETTLE:
        client_region_upkeep_start(&run->upkeep, &run->lookup, CLIENT_UPKEEP_WAIT_ONLY, settled);
        break;
    case COMMAND_FLUSH:
        client_region_upkeep_start(&run->upkeep, &run->lookup, CLIENT_UPKEEP_FLUSH, settled);
        break;
    case COMMAND_COMPACT:
        client_region_upkeep_start(&run->upkeep, &run->lookup, CLIENT_UPKEEP_MAJOR_COMPACTION,
                                   settled);
        break;
    case COMMAND_WAIT_ROW:
        client_errand_release(&run->first_read.errand);
        first_read_start(&run->first_read, &run->lookup, &options->dataset, first_read_ended);
        break;
    default:
        start_load(run);
    }
}

static void use_table(struct run *run)
{
    const struct options *options = run->options;
    if (run->lookup.region_count > 0) {
        start_command(run);
    } else if (options->command == COMMAND_LOAD && !run->has_created) {
        run->has_created = true;
        client_table_creation_start(&run->creation, &run->cluster,
                                    table_plan(options, &run->plan_arena), created);
    } else {
        struct error error;
        error_format(&error, ERROR_IO, "table %s is not in hbase:meta%s", options->table,
                     run->has_created ? ", though it was created" : "; load creates it");
        end_run(run, &error);
    }
}

static void looked_up(struct client_errand *errand, const struct error *failure)
{
    struct run *run = CONTAINER_OF(errand, struct run, lookup.errand);
    const enum command command = run->options->command;
    if (run->stage == STAGE_ENDED)
        return;
    if (failure != NULL && (command == COMMAND_WAIT || command == COMMAND_WAIT_ROW))
        retry_lookup(run, failure);
    else if (failure != NULL || command == COMMAND_WAIT)
        end_run(run, failure);
    else
        use_table(run);
}

static void look_up(struct task *task)
{
    struct run *run = CONTAINER_OF(task, struct run, lookup_task);
    client_errand_release(&run->lookup.errand);
    client_region_lookup_start(&run->lookup, &run->cluster, run->options->table, looked_up);
}

static void begin(struct task *task)
{
    struct run *run = CONTAINER_OF(task, struct run, lookup_task);
    task->run = look_up;
    if (run->options->command == COMMAND_ECHO || command_pipelines(run->options->command))
        start_load(run);
    else
        look_up(task);
}

static bool report(const struct run *run, struct error *error)
{
    if (!run->has_succeeded) {
        *error = run->error;
        return false;
    }
    if (run->generator == NULL) {
        const uint64_t quiet_ns = run->upkeep.quiet_ms * NS_PER_MS;
        report_wait(run->options, run->start_ns, MAX(run->end_ns - quiet_ns, run->start_ns));
        return true;
    }
    struct measurement *measurement = generator_measurement(run->generator);
    if (measurement->rows == 0 && !run->options->counts_refusals)
        return error_set(error, ERROR_IO, "no reply came within the measured time");
    const struct midway_flush *flush = &run->midway_flush;
    if (flush->has_failed) {
        *error = flush->error;
        return false;
    }
    measurement->traffic = run->network.traffic;
    measurement->has_flushed = flush->flushed_ns != 0 && flush->flushed_ns < run->end_ns;
    report_measurement(run->options, measurement);
    return true;
}

bool run_command(const struct options *options, struct loop_group *loops,
                 struct transport *transport, struct error *error)
{
    struct loop *loop = loop_group_get(loops, 0);
    struct run run = {
        .options = options,
        .loops = loops,
        .cluster = { &run.network.client, options->server,
                     (uint32_t)(options->timeout_ns / NS_PER_MS) },
        .start_ns = clock_monotonic_ns(),
        .deadline_timer = { .expired = check_deadlines, .period_ns = DEADLINE_CHECK_PERIOD_NS },
        .lookup_task = { .run = begin },
    };
    network_init(&run.network, transport, loop,
                 options->sleeps ? DEADLINE_CHECK_PERIOD_NS : SCHEDULE_CHECK_PERIOD_NS);
    loop_add_timer(loop, &run.deadline_timer);
    look_up_after(&run, 0);
    loop_run(loop);

    const bool has_succeeded = report(&run, error);
    if (run.generator != NULL)
        generator_destroy(run.generator);
    if (run.idlers != NULL)
        idlers_destroy(run.idlers);
    client_errand_release(&run.first_read.errand);
    client_errand_release(&run.midway_flush.errand);
    client_errand_release(&run.upkeep.errand);
    client_errand_release(&run.creation.errand);
    client_errand_release(&run.lookup.errand);
    arena_release(&run.plan_arena);
    network_release(&run.network);
    return has_succeeded;
}
