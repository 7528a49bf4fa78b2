/*
 * Deficit round robin on CPU time. The first member runs while it has credit, and
 * is charged afterwards for what it took; then it goes last, with a new quantum.
 * A member keeps its debt while it is away. For one thread.
 */
#ifndef DORSAL_RPC_ROTA_H
#define DORSAL_RPC_ROTA_H

#include <stdbool.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/macros.h"

/* So that a user is not made to pay for long when it was the core that had been stopped. */
#define ROTA_DEBT_NS_MAX ((int64_t)(20 * NS_PER_MS))

struct rota_member {
    TAILQ_ENTRY(rota_member) link;
    int64_t quantum_ns;
    int64_t credit_ns;
    bool is_present;
};

TAILQ_HEAD(rota, rota_member);

static inline void rota_join(struct rota *rota, struct rota_member *member)
{
    if (member->is_present)
        return;
    member->is_present = true;
    member->credit_ns = MIN(member->credit_ns, 0) + member->quantum_ns;
    TAILQ_INSERT_TAIL(rota, member, link);
}

static inline void rota_leave(struct rota *rota, struct rota_member *member)
{
    if (member->is_present)
        TAILQ_REMOVE(rota, member, link);
    member->is_present = false;
}

/*
 * Whose turn it is, of those that have work; at least one has. The others leave
 * when they come up, so one whose only call is running does not lose its place.
 */
static inline struct rota_member *rota_next(struct rota *rota,
                                            bool (*has_work)(const struct rota_member *member))
{
    for (;;) {
        struct rota_member *first = TAILQ_FIRST(rota);
        if (!has_work(first)) {
            rota_leave(rota, first);
        } else if (first->credit_ns > 0) {
            return first;
        } else if (TAILQ_NEXT(first, link) == NULL) {
            first->credit_ns = first->quantum_ns;
        } else {
            first->credit_ns += first->quantum_ns;
            TAILQ_REMOVE(rota, first, link);
            TAILQ_INSERT_TAIL(rota, first, link);
        }
    }
}

static inline void rota_charge(struct rota_member *member, uint64_t cpu_ns)
{
    member->credit_ns = MAX(member->credit_ns - (int64_t)cpu_ns, -ROTA_DEBT_NS_MAX);
}

#endif
