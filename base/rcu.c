#include "base/rcu.h"

#include <stdbool.h>

#include "base/macros.h"

/* ThreadSanitizer cannot see inside liburcu, so it is told what a grace period orders. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
static char grace_period;
#define BEFORE_GRACE_PERIOD() __tsan_release(&grace_period)
#define AFTER_GRACE_PERIOD() __tsan_acquire(&grace_period)
#else
#define BEFORE_GRACE_PERIOD()
#define AFTER_GRACE_PERIOD()
#endif

static _Thread_local bool is_registered;

void rcu_reader_register(void)
{
    urcu_qsbr_register_thread();
    is_registered = true;
}

void rcu_reader_unregister(void)
{
    BEFORE_GRACE_PERIOD();
    is_registered = false;
    urcu_qsbr_unregister_thread();
}

void rcu_reader_quiescent(void)
{
    BEFORE_GRACE_PERIOD();
    urcu_qsbr_quiescent_state();
}

void rcu_reader_offline(void)
{
    BEFORE_GRACE_PERIOD();
    urcu_qsbr_thread_offline();
}

void rcu_reader_online(void)
{
    urcu_qsbr_thread_online();
}

static void reclaim_now(struct rcu_head *head)
{
    is_registered = true; /* liburcu has registered its own thread. */
    AFTER_GRACE_PERIOD();
    struct rcu_retired *retired = CONTAINER_OF(head, struct rcu_retired, head);
    retired->reclaim(retired);
    BEFORE_GRACE_PERIOD();
}

void rcu_retire(struct rcu_retired *retired, void (*reclaim)(struct rcu_retired *retired))
{
    /* liburcu takes retirements from registered threads only. */
    const bool is_guest = !is_registered;
    if (is_guest)
        rcu_reader_register();
    retired->reclaim = reclaim;
    BEFORE_GRACE_PERIOD();
    urcu_qsbr_call_rcu(&retired->head, reclaim_now);
    if (is_guest)
        rcu_reader_unregister();
}

void rcu_await_grace_period(void)
{
    urcu_qsbr_synchronize_rcu();
    AFTER_GRACE_PERIOD();
}

void rcu_await_reclaimed(void)
{
    urcu_qsbr_barrier();
    AFTER_GRACE_PERIOD();
}
