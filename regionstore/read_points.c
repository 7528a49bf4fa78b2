#include "regionstore/read_points.h"

#include "base/macros.h"
#include "base/rcu.h"

void read_points_add(struct read_points *points, struct read_point *point)
{
    pthread_mutex_lock(&points->lock);
    LIST_INSERT_HEAD(&points->registered, point, link);
    pthread_mutex_unlock(&points->lock);
}

void read_points_remove(struct read_points *points, struct read_point *point)
{
    pthread_mutex_lock(&points->lock);
    LIST_REMOVE(point, link);
    pthread_mutex_unlock(&points->lock);
}

uint64_t read_points_least(struct read_points *points, uint64_t current)
{
    /* Every read that took an older point has then either ended or registered. */
    rcu_await_grace_period();
    uint64_t least = current;
    const struct read_point *point;
    pthread_mutex_lock(&points->lock);
    LIST_FOREACH (point, &points->registered, link)
        least = MIN(least, point->sequence_id);
    pthread_mutex_unlock(&points->lock);
    return least;
}
