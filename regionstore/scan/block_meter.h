/* A source of blocks that adds up the data blocks which it passes on, for a read's metrics. */
#ifndef DORSAL_BLOCK_METER_H
#define DORSAL_BLOCK_METER_H

#include "regionstore/hfile/hfile.h"

#define METERED_FILES_MAX 8

struct block_meter {
    struct block_source source;
    struct block_source *inner;
    uint64_t bytes; /* As on disk. */
    /* Where the last block of a file ended, so that a read that resumes does not count it twice. */
    uint64_t last_ends[METERED_FILES_MAX];
};

void block_meter_init(struct block_meter *meter, struct block_source *inner);

#endif
