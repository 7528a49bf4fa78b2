#ifndef DORSAL_DURABILITY_H
#define DORSAL_DURABILITY_H

/* What a write's reply waits for, weakest first. The values are the protocol's. */
enum durability {
    DURABILITY_USE_DEFAULT, /* The table's; if that is this too, SYNC_WAL. */
    DURABILITY_SKIP_WAL,    /* Nothing, and it is not logged: only a flush preserves it. */
    DURABILITY_ASYNC_WAL,   /* Nothing. */
    DURABILITY_SYNC_WAL,    /* The write to the operating system. */
    DURABILITY_FSYNC_WAL,   /* The disk. */
};

#endif
