/* The master's list of live servers, for the other calls of administration. */
#ifndef DORSAL_CLIENT_SERVERS_H
#define DORSAL_CLIENT_SERVERS_H

#include "rpc/client/admin/ask.h"

/* By its address or its name. NULL on failure. */
Pb__ServerName *client_find_server(struct client_admin *admin, const char *server);

/* HOST:PORT */
const char *client_server_address(struct client_admin *admin, const Pb__ServerName *server);

#endif
