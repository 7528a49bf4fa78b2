#include "tools/dorsal-bench/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

static const struct {
    const char *name;
    unsigned thousandths;
} quantiles[] = {
    { "p50", 500 }, { "p90", 900 }, { "p99", 990 }, { "p99.9", 999 }, { "max", 1000 }
};

static void print_quantiles(const struct histogram *latency_ns, const char *format)
{
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        printf(format, i == 0 ? "" : ", ", quantiles[i].name,
               (double)histogram_quantile(latency_ns, quantiles[i].thousandths) / NS_PER_US);
}

void report_measurement(const struct options *options, const struct measurement *measurement)
{
    const char *command = command_name(options->command);
    const double seconds = (double)measurement->elapsed_ns / NS_PER_SECOND;
    const uint64_t calls = measurement->latency_ns.count;
    const double call_rate = (double)calls / seconds;
    const double row_rate = (double)measurement->rows / seconds;
    if (options->wants_json) {
        printf("{\"command\": \"%s\", \"seconds\": %.6f, \"calls\": %" PRIu64 ", \"rows\": %" PRIu64
               ", \"retries\": %" PRIu64
               ", \"calls_per_second\": %.1f, \"rows_per_second\": %.1f, \"latency_us\": {",
               command, seconds, calls, measurement->rows, measurement->retries, call_rate,
               row_rate);
        print_quantiles(&measurement->latency_ns, "%s\"%s\": %.3f");
        printf("}}\n");
        return;
    }
    printf("%s: %" PRIu64 " calls in %.2f s, every reply checked\n", command, calls, seconds);
    if (measurement->retries > 0)
        printf("  refused  %" PRIu64 " times, and sent again\n", measurement->retries);
    printf("  rate     %.0f calls/s, %.0f rows/s\n  latency  ", call_rate, row_rate);
    print_quantiles(&measurement->latency_ns, "%s%s %.1f us");
    printf("\n");
}

void report_wait(const struct options *options, uint64_t start_ns, uint64_t answered_ns)
{
    const double seconds = (double)(answered_ns - start_ns) / NS_PER_SECOND;
    const char *command = command_name(options->command);
    if (options->wants_json)
        printf("{\"command\": \"%s\", \"seconds\": %.6f, \"answered_monotonic_ns\": %" PRIu64 "}\n",
               command, seconds, answered_ns);
    else
        printf("%s: %s was ready after %.3f s\n", command, options->server, seconds);
}
