/*
 * The read points of a region's suspended reads. Flush and compaction keep what
 * those can still see. A read that begins and ends within one turn of its loop,
 * as nearly all do, never registers: a grace period covers it. Any thread.
 */
#ifndef DORSAL_READ_POINTS_H
#define DORSAL_READ_POINTS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/queue.h>

struct read_point {
    uint64_t sequence_id;
    LIST_ENTRY(read_point) link;
};

/* A zeroed set is empty and ready. */
struct read_points {
    pthread_mutex_t lock;
    LIST_HEAD(, read_point) registered;
    /*
     * A new read as of an earlier point might miss cells: a rewrite may have dropped the versions
     * that it would see, or the point may be of another region, which was merged into this one.
     */
    _Atomic uint64_t earliest_whole;
};

void read_points_add(struct read_points *points, struct read_point *point);
void read_points_remove(struct read_points *points, struct read_point *point);

/*
 * The least read point that any read has, or will have. current is the region's,
 * read before this call. It waits for a grace period, so it is not for RCU readers.
 */
uint64_t read_points_least(struct read_points *points, uint64_t current);

#endif
