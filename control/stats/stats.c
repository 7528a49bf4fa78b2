#include "control/stats/stats.h"

#include "control/stats/http.h"
#include "control/stats/telemetry.h"

/* DPDK's threads go on asking until the process ends, so this is never freed. */
static struct sampler sampler = SAMPLER_INIT;
static struct MHD_Daemon *http;

static void *allocate(size_t bytes)
{
    return memory_resize(NULL, bytes, 1);
}

void stats_start(void)
{
    json_set_alloc_funcs(allocate, free);
    sampler_start(&sampler);
    telemetry_register(&sampler);
}

struct http_start {
    struct endpoint local;
    struct error *error;
};

static void start_http(void *argument)
{
    const struct http_start *start = argument;
    http = http_start(start->local, &sampler, start->error);
}

bool stats_serve_http(struct endpoint local, struct error *error)
{
    /* Its threads take the CPUs of the one that starts them, and this one is an lcore's. */
    executor_call(worker_executor(sampler.worker), start_http,
                  &(struct http_start){ local, error });
    return http != NULL;
}

void stats_offer(const struct stats_sources *sources)
{
    sampler.sources = *sources;
    telemetry_offer_counters(sources);
}

void stats_begin_snapshots(void)
{
    sampler_begin(&sampler);
}

void stats_withdraw(void)
{
    sampler_withdraw(&sampler);
}

void stats_stop(void)
{
    telemetry_offer_counters(NULL);
    sampler_withdraw(&sampler);
    if (http != NULL)
        http_stop(http);
    sampler_stop(&sampler);
}
