/* Numbered entries whose content follows from their number, and a replay that checks them. */
#ifndef DORSAL_TEST_SAMPLE_WAL_H
#define DORSAL_TEST_SAMPLE_WAL_H

#include "regionstore/wal/wal_replay.h"
#include "tests/support/captured_log.h"

/* Every third entry ends in zeros. The bytes live in the arena. */
struct wal_entry sample_entry(uint64_t number, struct arena *arena);

struct replayed {
    bool is_done;
    struct error error;
    size_t count;
    size_t altered_count; /* Of entries that differ from the sample with their number. */
    uint64_t numbers[64]; /* Of the first entries. */
    struct captured_log log;
};

/* The root is "/", and the server is "next,1,2". The options need no more than a file system. */
void sample_replay(struct wal_replay_options options, bool is_meta, struct replayed *replayed);

#endif
