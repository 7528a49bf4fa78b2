#include "rpc/parties.h"

#include <stdlib.h>

#include "regionstore/row_key.h"
#include "rpc/core.h"

void parties_init(struct rpc_core *core)
{
    TAILQ_INIT(&core->users.idle);
    TAILQ_INIT(&core->clients.idle);
}

static void free_user(struct user *user)
{
    for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++)
        lane_forget(&user->lanes[kind]);
    free(user);
}

static void forget_idle(struct rpc_core *core, struct roster *roster, size_t kept_count)
{
    for (struct party *party = TAILQ_FIRST(&roster->idle); roster->idle_count > kept_count;) {
        struct party *next = TAILQ_NEXT(party, idle_link);
        TAILQ_REMOVE(&roster->idle, party, idle_link);
        roster->idle_count--;
        LIST_REMOVE(party, link);
        LIST_REMOVE(party, bucket_link);
        free((void *)party->name.ptr);
        if (roster == &core->users)
            free_user(CONTAINER_OF(party, struct user, party));
        else
            free(party);
        party = next;
    }
}

void parties_destroy(struct rpc_core *core)
{
    forget_idle(core, &core->users, 0);
    forget_idle(core, &core->clients, 0);
}

static struct party *create_user(void)
{
    struct user *user = memory_alloc_lines(1, sizeof *user);
    for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++)
        lane_init(&user->lanes[kind]);
    return &user->party;
}

static struct party *retain(struct rpc_core *core, struct roster *roster, struct span name,
                            uint32_t address)
{
    const size_t bucket = (row_hash(name) + address) % ROSTER_BUCKETS;
    struct party *party = LIST_FIRST(&roster->buckets[bucket]);
    while (party != NULL && !(party->address == address && span_equal(party->name, name)))
        party = LIST_NEXT(party, bucket_link);
    if (party == NULL) {
        forget_idle(core, roster, IDLE_PARTIES_MAX);
        party = roster == &core->users ? create_user() : memory_alloc_lines(1, sizeof *party);
        party->name = span_of(memory_copy(name), name.len);
        party->address = address;
        LIST_INSERT_HEAD(&roster->all, party, link);
        LIST_INSERT_HEAD(&roster->buckets[bucket], party, bucket_link);
    } else if (party->references == 0) {
        TAILQ_REMOVE(&roster->idle, party, idle_link);
        roster->idle_count--;
    }
    party->references++;
    return party;
}

struct parties parties_retain(struct rpc_core *core, struct span user_name, uint32_t address)
{
    return (struct parties){
        .user = CONTAINER_OF(retain(core, &core->users, user_name, 0), struct user, party),
        .client = core->meter.is_detailed ? retain(core, &core->clients, user_name, address) : NULL,
    };
}

static void release(struct roster *roster, struct party *party)
{
    if (--party->references > 0)
        return;
    TAILQ_INSERT_TAIL(&roster->idle, party, idle_link);
    roster->idle_count++;
}

void parties_release(struct rpc_core *core, struct parties parties)
{
    release(&core->users, &parties.user->party);
    if (parties.client != NULL)
        release(&core->clients, parties.client);
}
