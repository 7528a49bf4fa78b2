/*
 * The ids of the procedures that are under way here, or were lately. A master sends an order
 * again whenever it is unsure that it arrived. For any thread.
 */
#ifndef DORSAL_MEMBER_PROCEDURE_LEDGER_H
#define DORSAL_MEMBER_PROCEDURE_LEDGER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct procedure_ledger {
    pthread_mutex_t lock;
    void *entries;                       /* For tsearch. */
    STAILQ_HEAD(, ledger_entry) retired; /* Oldest first. */
};

void procedure_ledger_init(struct procedure_ledger *ledger);
void procedure_ledger_release(struct procedure_ledger *ledger);

/* False if it has the id already. Otherwise one of the next two must follow. */
bool procedure_ledger_enter(struct procedure_ledger *ledger, int64_t id);

/* The id may be entered again: at once; or after ten minutes, as in HBase. */
void procedure_ledger_forget(struct procedure_ledger *ledger, int64_t id);
void procedure_ledger_retire(struct procedure_ledger *ledger, int64_t id);

#endif
