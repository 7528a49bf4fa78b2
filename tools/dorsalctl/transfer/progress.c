#include "tools/dorsalctl/transfer/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/dorsalctl/cli/output.h"

#define BAR_WIDTH 30
#define RUNNER_WIDTH 4
#define FRAME_NS (100 * NS_PER_MS)

struct progress progress_of(const char *verb, uint64_t total)
{
    return (
        struct progress){ .verb = verb, .total = total, .is_on_terminal = isatty(STDERR_FILENO) };
}

/* With no total, a short run crosses the bar again and again. */
static void draw(struct progress *progress, uint64_t done, uint64_t row_count)
{
    char bar[BAR_WIDTH + 1] = "";
    char percent[8] = "";
    memset(bar, '-', BAR_WIDTH);
    if (progress->total == 0) {
        memset(bar + progress->frame++ % (BAR_WIDTH - RUNNER_WIDTH + 1), '#', RUNNER_WIDTH);
    } else {
        const uint8_t hundredths = (uint8_t)(MIN(done, progress->total) * 100 / progress->total);
        memset(bar, '#', MIN(hundredths * BAR_WIDTH / 100u, BAR_WIDTH));
        snprintf(percent, sizeof percent, " %3u%%", hundredths);
    }
    fprintf(stderr, "\r%s [%s]%s  %" PRIu64 " row%s\033[K", progress->verb, bar, percent, row_count,
            plural(row_count));
    progress->is_drawn = true;
}

void progress_update(struct progress *progress, uint64_t done, uint64_t row_count)
{
    if (!progress->is_on_terminal)
        return;
    const uint64_t now_ns = clock_monotonic_ns();
    if (now_ns - progress->drawn_ns < FRAME_NS)
        return;
    progress->drawn_ns = now_ns;
    draw(progress, done, row_count);
}

void progress_erase(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}

void progress_finish(struct progress *progress, uint64_t row_count)
{
    if (!progress->is_on_terminal)
        return;
    progress->total = 1;
    draw(progress, 1, row_count);
    fputc('\n', stderr);
    progress->is_drawn = false;
}
