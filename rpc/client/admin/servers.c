#include "rpc/client/admin/servers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/proto/master.pb-c.h"

const char *client_server_address(struct client_admin *admin, const Pb__ServerName *server)
{
    return arena_format(&admin->arena, "%s:%u", server->host_name, server->port);
}

static const char *name_of(struct client_admin *admin, const Pb__ServerName *server)
{
    return arena_format(&admin->arena, "%s,%u,%" PRIu64, server->host_name, server->port,
                        server->start_code);
}

static const Pb__ClusterStatus *fetch_status(struct client_admin *admin)
{
    Pb__GetClusterStatusRequest request = PB__GET_CLUSTER_STATUS_REQUEST__INIT;
    const Pb__GetClusterStatusResponse *response = client_ask_master(
        admin, "GetClusterStatus", &request.base, &pb__get_cluster_status_response__descriptor);
    return response == NULL ? NULL : response->cluster_status;
}

Pb__ServerName *client_find_server(struct client_admin *admin, const char *server)
{
    const Pb__ClusterStatus *status = fetch_status(admin);
    if (status == NULL)
        return NULL;
    for (size_t i = 0; i < status->n_live_servers; i++) {
        Pb__ServerName *each = status->live_servers[i]->server;
        if (strcasecmp(server, client_server_address(admin, each)) == 0 ||
            strcasecmp(server, name_of(admin, each)) == 0)
            return each;
    }
    client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "server %s is not a live one",
                        server);
    return NULL;
}

static int compare_servers(const void *a, const void *b)
{
    return strcmp(((const struct dorsal_server *)a)->name, ((const struct dorsal_server *)b)->name);
}

struct dorsal_servers *dorsal_list_servers(struct dorsal *connection, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ClusterStatus *status = fetch_status(&admin);
    const size_t count = status == NULL ? 0 : status->n_live_servers;
    struct dorsal_server *items = ARENA_NEW(&admin.arena, struct dorsal_server, count);
    for (size_t i = 0; i < count; i++) {
        const Pb__LiveServerInfo *each = status->live_servers[i];
        items[i] = (struct dorsal_server){
            .name = name_of(&admin, each->server),
            .address = client_server_address(&admin, each->server),
            .started_ms = (int64_t)each->server->start_code,
            .region_count = each->server_load->n_region_loads,
            .requests_per_second = each->server_load->number_of_requests,
        };
    }
    qsort(items, count, sizeof *items, compare_servers);
    return client_admin_result(&admin, status != NULL, &(struct dorsal_servers){ items, count },
                               sizeof(struct dorsal_servers));
}
