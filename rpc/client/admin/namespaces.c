#include "base/proto/master.pb-c.h"
#include "rpc/client/admin/ask.h"

bool dorsal_create_namespace(struct dorsal *connection, const char *name,
                             struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    if (!client_check_name(&admin, name, "a namespace"))
        return false;
    Pb__NamespaceDescriptor descriptor = PB__NAMESPACE_DESCRIPTOR__INIT;
    descriptor.name = binary_of_span(span_of_text(name));
    Pb__CreateNamespaceRequest request = PB__CREATE_NAMESPACE_REQUEST__INIT;
    request.namespacedescriptor = &descriptor;
    return client_admin_end(&admin,
                            client_run_procedure(&admin, "CreateNamespace", &request.base,
                                                 &pb__create_namespace_response__descriptor));
}

bool dorsal_delete_namespace(struct dorsal *connection, const char *name,
                             struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__DeleteNamespaceRequest request = PB__DELETE_NAMESPACE_REQUEST__INIT;
    request.namespacename = (char *)name;
    return client_admin_end(&admin,
                            client_check_name(&admin, name, "a namespace") &&
                                client_run_procedure(&admin, "DeleteNamespace", &request.base,
                                                     &pb__delete_namespace_response__descriptor));
}

struct dorsal_names *dorsal_list_namespaces(struct dorsal *connection, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__ListNamespacesRequest request = PB__LIST_NAMESPACES_REQUEST__INIT;
    const Pb__ListNamespacesResponse *found = client_ask_master(
        &admin, "ListNamespaces", &request.base, &pb__list_namespaces_response__descriptor);
    struct dorsal_names names = { 0 };
    if (found != NULL)
        names = (struct dorsal_names){ (const char *const *)found->namespacename,
                                       found->n_namespacename };
    return client_admin_result(&admin, found != NULL, &names, sizeof names);
}
