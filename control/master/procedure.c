#include "control/master/procedure.h"

uint64_t procedure_find(struct master *master, struct nonce nonce)
{
    uint64_t id = 0;
    master_lock_tables(master);
    for (size_t i = 0; id == 0 && nonce.value != 0 && i < NONCES_REMEMBERED; i++) {
        const struct finished_procedure *procedure = &master->recent_procedures[i];
        if (procedure->nonce.value == nonce.value && procedure->nonce.group == nonce.group)
            id = procedure->id;
    }
    master_unlock_tables(master);
    return id;
}

uint64_t procedure_remember(struct master *master, struct nonce nonce)
{
    const uint64_t id = (uint64_t)master->catalog.last_edit_ms;
    master_lock_tables(master);
    master->recent_procedures[master->procedure_count++ % NONCES_REMEMBERED] =
        (struct finished_procedure){ nonce, id };
    master_unlock_tables(master);
    return id;
}
