/* The endpoints that a server offers: the built-in ones, and those of shared objects. */
#ifndef DORSAL_RPC_ENDPOINT_REGISTRY_H
#define DORSAL_RPC_ENDPOINT_REGISTRY_H

#include "base/error.h"

struct endpoint_registry;

/* paths has commas between them, or is NULL. Loading a shared object runs its code. */
struct endpoint_registry *endpoint_registry_create(const char *paths, struct error *error);

/* Once no call is left. registry may be NULL. */
void endpoint_registry_destroy(struct endpoint_registry *registry);

/* Any thread. NULL, with an UnknownProtocolException, if there is none. */
const struct endpoint_method *endpoint_registry_find(const struct endpoint_registry *registry,
                                                     const char *service, const char *method,
                                                     bool is_for_server, struct error *error);

#endif
