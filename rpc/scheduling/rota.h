/*
 * Deficit round robin on CPU time. The first member runs while it has credit, and
 * is charged afterwards for what it took; then it goes last, with a new quantum.
 * A member keeps its debt while it is away. For one thread.
 *
 * A newcomer goes before the regulars, so one who asks little hardly waits. It then
 * becomes a regular, and leaves only from among those, so none is new twice a round.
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
    struct rota_list *list; /* NULL while it is away. */
};

TAILQ_HEAD(rota_list, rota_member);

struct rota {
    struct rota_list newcomers;
    struct rota_list regulars;
};

static inline void rota_init(struct rota *rota)
{
    TAILQ_INIT(&rota->newcomers);
    TAILQ_INIT(&rota->regulars);
}

static inline void rota_leave(struct rota_member *member)
{
    if (member->list != NULL)
        TAILQ_REMOVE(member->list, member, link);
    member->list = NULL;
}

static inline void rota_go_last(struct rota_list *list, struct rota_member *member)
{
    rota_leave(member);
    TAILQ_INSERT_TAIL(list, member, link);
    member->list = list;
}

static inline void rota_join(struct rota *rota, struct rota_member *member)
{
    if (member->list != NULL)
        return;
    member->credit_ns = MIN(member->credit_ns, 0) + member->quantum_ns;
    rota_go_last(&rota->newcomers, member);
}

/*
 * Whose turn it is, of those that have work; at least one has. The others leave
 * when they come up, so one whose only call is running does not lose its place.
 */
static inline struct rota_member *rota_next(struct rota *rota,
                                            bool (*has_work)(const struct rota_member *member))
{
    for (;;) {
        const bool is_new = !TAILQ_EMPTY(&rota->newcomers);
        struct rota_member *first = TAILQ_FIRST(is_new ? &rota->newcomers : &rota->regulars);
        if (!has_work(first)) {
            if (is_new)
                rota_go_last(&rota->regulars, first);
            else
                rota_leave(first);
        } else if (first->credit_ns > 0) {
            return first;
        } else if (!is_new && TAILQ_NEXT(first, link) == NULL) {
            first->credit_ns = first->quantum_ns;
        } else {
            first->credit_ns += first->quantum_ns;
            rota_go_last(&rota->regulars, first);
        }
    }
}

static inline void rota_charge(struct rota_member *member, uint64_t cpu_ns)
{
    member->credit_ns = MAX(member->credit_ns - (int64_t)cpu_ns, -ROTA_DEBT_NS_MAX);
}

#endif
