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
    const double window_seconds = (double)options->duration_ns / NS_PER_SECOND;
    const double offered_rate = (double)measurement->offered / window_seconds;
    const double served_rate = (double)measurement->served / window_seconds;
    const double refused_rate = (double)measurement->refused / window_seconds;
    const struct traffic *traffic = &measurement->traffic;
    if (options->wants_json) {
        printf(
            "{\"command\": \"%s\", \"seconds\": %.6f, \"calls\": %" PRIu64 ", \"rows\": %" PRIu64
            ", \"retries\": %" PRIu64 ", \"calls_per_second\": %.1f, \"rows_per_second\": %.1f, ",
            command, seconds, calls, measurement->rows, measurement->retries, call_rate, row_rate);
        if (options->counts_refusals)
            printf("\"offered_per_second\": %.3f, \"served_per_second\": %.3f, "
                   "\"refused_per_second\": %.3f, ",
                   offered_rate, served_rate, refused_rate);
        if (traffic->requests > 0)
            printf("\"request_bytes\": %.1f, \"reply_bytes\": %.1f, ",
                   (double)traffic->request_bytes / (double)traffic->requests,
                   (double)traffic->reply_bytes / (double)traffic->requests);
        if (options->flushes_midway)
            printf("\"flushed\": %s, ", measurement->has_flushed ? "true" : "false");
        printf("\"latency_us\": {");
        print_quantiles(&measurement->latency_ns, "%s\"%s\": %.3f");
        printf("}}\n");
        return;
    }
    printf("%s: %" PRIu64 " calls in %.2f s, every reply checked\n", command, calls, seconds);
    if (measurement->retries > 0)
        printf("  refused  %" PRIu64 " times, and sent again\n", measurement->retries);
    if (options->counts_refusals)
        printf("  offered  %.0f calls/s: %.0f served, %.0f refused\n", offered_rate, served_rate,
               refused_rate);
    if (options->flushes_midway)
        printf("  flush    %s\n", measurement->has_flushed
                                      ? "ended under the load"
                                      : "wrote nothing, or outlasted the load");
    printf("  rate     %.0f calls/s, %.0f rows/s\n  latency  ", call_rate, row_rate);
    print_quantiles(&measurement->latency_ns, "%s%s %.1f us");
    printf("\n");
}

void report_buffered_load(const struct options *options, uint64_t elapsed_ns, uint64_t cpu_ns)
{
    printf(options->wants_json
               ? "{\"command\": \"%s\", \"rows\": %u, \"seconds\": %.6f, \"cpu_seconds\": %.6f}\n"
               : "%s: %u rows in %.2f s, which took %.3f s of this process's CPU\n",
           command_name(options->command), options->dataset.row_count,
           (double)elapsed_ns / NS_PER_SECOND, (double)cpu_ns / NS_PER_SECOND);
}

void report_wait(const struct options *options, uint64_t start_ns, uint64_t answered_ns)
{
    const double seconds = (double)(answered_ns - start_ns) / NS_PER_SECOND;
    const char *command = command_name(options->command);
    if (options->wants_json)
        printf("{\"command\": \"%s\", \"seconds\": %.6f, \"answered_monotonic_ns\": %" PRIu64 "}\n",
               command, seconds, answered_ns);
    else if (command_sets_quota(options->command))
        printf("%s: %u requests a second\n", command, options->limit);
    else if (options->command == COMMAND_IDLE)
        printf("%s: every connection was answered again\n", command);
    else
        printf("%s: %s was ready after %.3f s\n", command,
               options->peer != NULL ? options->peer : options->server, seconds);
}
