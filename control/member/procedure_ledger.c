#include "control/member/procedure_ledger.h"

#include <search.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

#define RETIRED_NS (600 * NS_PER_SECOND)

struct ledger_entry {
    int64_t id; /* First, so that an id serves as a key. */
    uint64_t retired_ns;
    STAILQ_ENTRY(ledger_entry) link;
};

static int by_id(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static struct ledger_entry *find(struct procedure_ledger *ledger, int64_t id)
{
    struct ledger_entry *const *found = tfind(&id, &ledger->entries, by_id);
    return found != NULL ? *found : NULL;
}

static void drop(struct procedure_ledger *ledger, struct ledger_entry *entry)
{
    tdelete(entry, &ledger->entries, by_id);
    free(entry);
}

void procedure_ledger_init(struct procedure_ledger *ledger)
{
    *ledger = (struct procedure_ledger){ .lock = PTHREAD_MUTEX_INITIALIZER };
    STAILQ_INIT(&ledger->retired);
}

void procedure_ledger_release(struct procedure_ledger *ledger)
{
    tdestroy(ledger->entries, free);
}

bool procedure_ledger_enter(struct procedure_ledger *ledger, int64_t id)
{
    pthread_mutex_lock(&ledger->lock);
    const uint64_t now_ns = clock_monotonic_ns();
    for (struct ledger_entry *oldest; (oldest = STAILQ_FIRST(&ledger->retired)) != NULL &&
                                      now_ns - oldest->retired_ns > RETIRED_NS;) {
        STAILQ_REMOVE_HEAD(&ledger->retired, link);
        drop(ledger, oldest);
    }
    const bool is_new = find(ledger, id) == NULL;
    if (is_new) {
        struct ledger_entry *entry = memory_alloc(1, sizeof *entry);
        entry->id = id;
        tsearch(entry, &ledger->entries, by_id);
    }
    pthread_mutex_unlock(&ledger->lock);
    return is_new;
}

void procedure_ledger_forget(struct procedure_ledger *ledger, int64_t id)
{
    pthread_mutex_lock(&ledger->lock);
    drop(ledger, find(ledger, id));
    pthread_mutex_unlock(&ledger->lock);
}

void procedure_ledger_retire(struct procedure_ledger *ledger, int64_t id)
{
    pthread_mutex_lock(&ledger->lock);
    struct ledger_entry *entry = find(ledger, id);
    entry->retired_ns = clock_monotonic_ns();
    STAILQ_INSERT_TAIL(&ledger->retired, entry, link);
    pthread_mutex_unlock(&ledger->lock);
}
