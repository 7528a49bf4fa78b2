#include "tools/dorsal-bench/counts.h"

#include <inttypes.h>

#include "base/random.h"

static uint64_t hash_of(uint64_t count)
{
    return random_next(&(struct random){ count });
}

bool counts_add(struct counts *counts, uint64_t count, uint64_t highest_when_sent,
                struct error *error)
{
    counts->total++;
    counts->highest = MAX(counts->highest, count);
    counts->hash_sum += hash_of(count);
    return count > highest_when_sent ||
           error_set(error, ERROR_IO,
                     "an Increment returned %" PRIu64 ", though the counter had reached %" PRIu64,
                     count, highest_when_sent);
}

bool counts_check_all(const struct counts *counts, struct error *error)
{
    uint64_t expected_sum = 0;
    for (uint64_t i = 0; i < counts->total; i++)
        expected_sum += hash_of(counts->highest - i);
    return counts->hash_sum == expected_sum ||
           error_set(error, ERROR_IO,
                     "of the counts that %" PRIu64
                     " Increments returned, one was repeated or left out",
                     counts->total);
}
