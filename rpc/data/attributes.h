/*
 * The attributes of a Get, a Scan or a mutation. Most are the application's own, and mean
 * nothing here. For any thread; what is found borrows from the request.
 */
#ifndef DORSAL_RPC_ATTRIBUTES_H
#define DORSAL_RPC_ATTRIBUTES_H

#include "base/error.h"
#include "base/proto/hbase.pb-c.h"

/* The last one of that name, or NULL. */
const Pb__NameBytesPair *attributes_find(Pb__NameBytesPair *const *attributes, size_t count,
                                         const char *name);

/* Refuses by name those that are meant to guard data. */
bool attributes_check(Pb__NameBytesPair *const *attributes, size_t count, struct error *error);

#endif
