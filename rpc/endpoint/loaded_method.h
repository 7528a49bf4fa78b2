/* Runs a method of a shared object, as dorsal_endpoint.h promises. */
#ifndef DORSAL_RPC_LOADED_METHOD_H
#define DORSAL_RPC_LOADED_METHOD_H

#include "rpc/endpoint/dorsal_endpoint.h"
#include "rpc/endpoint/endpoint_call.h"

/* It borrows from its argument. */
struct endpoint_method loaded_method(const struct dorsal_method *method);

#endif
