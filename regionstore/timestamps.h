/* Searching timestamps that are in the order of a column's versions, the newest first. */
#ifndef DORSAL_TIMESTAMPS_H
#define DORSAL_TIMESTAMPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t timestamps_count_newer(const int64_t *timestamps, size_t count, int64_t than)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (timestamps[middle] > than)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static inline bool timestamps_contain(const int64_t *timestamps, size_t count, int64_t timestamp)
{
    const size_t newer = timestamps_count_newer(timestamps, count, timestamp);
    return newer < count && timestamps[newer] == timestamp;
}

#endif
