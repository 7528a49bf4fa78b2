#include "dataplane/tcp/timer_wheel.h"

#include "base/macros.h"

#define TICK_SHIFT 20

static void insert(struct timer_wheel *wheel, struct wheel_timer *timer)
{
    const uint64_t tick = MAX(timer->due_ns >> TICK_SHIFT, wheel->tick) + 1;
    LIST_INSERT_HEAD(&wheel->slots[tick % TIMER_WHEEL_SLOTS], timer, link);
}

void timer_wheel_bring_forward(struct timer_wheel *wheel, struct wheel_timer *timer,
                               uint64_t due_ns)
{
    timer_wheel_cancel(timer);
    timer->due_ns = due_ns;
    insert(wheel, timer);
}

void timer_wheel_cancel(struct wheel_timer *timer)
{
    if (timer->due_ns != TIMER_NEVER)
        LIST_REMOVE(timer, link);
    timer->due_ns = TIMER_NEVER;
}

static void run_slot(struct timer_wheel *wheel, struct timer_list *slot, uint64_t now_ns,
                     void (*expired)(struct wheel_timer *timer))
{
    /* A timer for a later revolution goes back into this slot, so work on a list apart. */
    struct timer_list taken = *slot;
    if (LIST_EMPTY(&taken))
        return;
    LIST_FIRST(&taken)->link.le_prev = &LIST_FIRST(&taken);
    LIST_INIT(slot);
    for (struct wheel_timer *timer; (timer = LIST_FIRST(&taken)) != NULL;) {
        if (timer->due_ns <= now_ns) {
            timer_wheel_cancel(timer);
            expired(timer);
        } else {
            LIST_REMOVE(timer, link);
            insert(wheel, timer);
        }
    }
}

void timer_wheel_run(struct timer_wheel *wheel, uint64_t now_ns,
                     void (*expired)(struct wheel_timer *timer))
{
    const uint64_t now_tick = now_ns >> TICK_SHIFT;
    if (now_tick - wheel->tick > TIMER_WHEEL_SLOTS)
        wheel->tick = now_tick - TIMER_WHEEL_SLOTS;
    while (wheel->tick < now_tick) {
        wheel->tick++;
        run_slot(wheel, &wheel->slots[wheel->tick % TIMER_WHEEL_SLOTS], now_ns, expired);
    }
}
