/* MultiRowMutationService.MutateRows: an atomic, conditional write to any rows of a region. */
#ifndef DORSAL_RPC_MUTATE_ROWS_H
#define DORSAL_RPC_MUTATE_ROWS_H

#include "rpc/endpoint/endpoint_call.h"

extern const struct endpoint_method mutate_rows_method;

#endif
