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

static uint64_t give_up_history(struct read_points *points, uint64_t least)
{
    const struct read_point *point;
    pthread_mutex_lock(&points->lock);
    LIST_FOREACH (point, &points->registered, link)
        least = MIN(least, point->sequence_id);
    points->earliest_whole = MAX(points->earliest_whole, least);
    pthread_mutex_unlock(&points->lock);
    return least;
}

uint64_t read_points_least(struct read_points *points, uint64_t current)
{
    const uint64_t announced = give_up_history(points, current);
    /* Every read that took an older point has then either ended or registered. */
    rcu_await_grace_period();
    return give_up_history(points, announced);
}
