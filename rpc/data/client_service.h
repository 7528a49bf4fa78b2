/* ClientService: the calls that read and write rows. All of it is for the loops' threads. */
#ifndef DORSAL_RPC_CLIENT_SERVICE_H
#define DORSAL_RPC_CLIENT_SERVICE_H

#include "base/proto/client.pb-c.h"
#include "rpc/call.h"

extern const struct call_type get_call_type;
extern const struct call_type mutate_call_type;
extern const struct call_type multi_call_type;
extern const struct call_type scan_call_type;
extern const struct call_type exec_call_type;
extern const struct call_type exec_on_server_call_type;

/* NULL if there is no such method. */
const struct call_type *client_service_find(struct span method);

/*
 * The serving region that a request names, borrowed for the turn; or NULL, with
 * a NotServingRegionException.
 */
struct region *client_service_find_region(const struct call *call,
                                          const Pb__RegionSpecifier *specifier,
                                          struct error *error);

#endif
