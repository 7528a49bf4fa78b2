/*
 * To HBase's clients a change is a procedure, whose id they poll. Here it has finished by
 * the time they get the id, which is the timestamp of the latest edit of meta; so a
 * restart forgets no procedure.
 */
#ifndef DORSAL_PROCEDURE_H
#define DORSAL_PROCEDURE_H

#include "control/master/services.h"

/* The id of the procedure that an earlier try of this call ran, or 0. */
uint64_t procedure_find(struct master *master, struct nonce nonce);

/* Returns the id of the procedure that has just succeeded. */
uint64_t procedure_remember(struct master *master, struct nonce nonce);

/*
 * A HANDLER for Pb__<Type>Request, which has a nonce. The body that follows makes the
 * change and says whether it did; it does not run for a retry. name is Type in lower case.
 */
#define PROCEDURE_HANDLER(name, Type)                                                             \
    static bool name##_once(struct master *master, const Pb__##Type##Request *request,            \
                            struct arena *arena, struct error *error);                            \
    HANDLER(name)                                                                                 \
    {                                                                                             \
        const Pb__##Type##Request *request = (const void *)message;                               \
        const struct nonce nonce = { request->nonce_group, request->nonce };                      \
        const uint64_t earlier = procedure_find(context, nonce);                                  \
        if (earlier == 0 && !name##_once(context, request, arena, error))                         \
            return NULL;                                                                          \
        Pb__##Type##Response *response = protobuf_new(&pb__##name##_response__descriptor, arena); \
        response->has_proc_id = true;                                                             \
        response->proc_id = earlier != 0 ? earlier : procedure_remember(context, nonce);          \
        return &response->base;                                                                   \
    }                                                                                             \
    static bool name##_once(struct master *master, const Pb__##Type##Request *request,            \
                            MAYBE_UNUSED struct arena *arena, struct error *error)

#endif
