/* The calls that change, list and describe namespaces. */
#include "control/master/namespaces.h"
#include "control/master/procedure.h"

PROCEDURE_HANDLER(create_namespace, CreateNamespace)
{
    return namespace_create(master, request->namespacedescriptor, error);
}

PROCEDURE_HANDLER(modify_namespace, ModifyNamespace)
{
    return namespace_modify(master, request->namespacedescriptor, error);
}

PROCEDURE_HANDLER(delete_namespace, DeleteNamespace)
{
    const struct span name = span_of_text(request->namespacename);
    if (!namespace_delete(master, name, error))
        return false;
    master_tell_of_deletion(master, name, true);
    return true;
}

static Pb__NamespaceDescriptor *describe(const struct namespace_entry *entry, struct arena *arena)
{
    return protobuf_unpack(&pb__namespace_descriptor__descriptor, entry->descriptor, arena);
}

TABLES_HANDLER(get_namespace_descriptor)
{
    const Pb__GetNamespaceDescriptorRequest *request = (const void *)message;
    const struct namespace_entry *entry =
        namespaces_find(context, span_of_text(request->namespacename), error);
    if (entry == NULL)
        return NULL;
    Pb__GetNamespaceDescriptorResponse *response =
        protobuf_new(&pb__get_namespace_descriptor_response__descriptor, arena);
    response->namespacedescriptor = describe(entry, arena);
    return &response->base;
}

TABLES_HANDLER(list_namespaces)
{
    const struct namespace_set *set = &((const struct master *)context)->namespaces;
    Pb__ListNamespacesResponse *response =
        protobuf_new(&pb__list_namespaces_response__descriptor, arena);
    response->n_namespacename = set->count;
    response->namespacename = ARENA_NEW(arena, char *, set->count);
    for (size_t i = 0; i < set->count; i++)
        response->namespacename[i] = arena_format(arena, "%s", set->namespaces[i]->name.ptr);
    return &response->base;
}

TABLES_HANDLER(list_namespace_descriptors)
{
    const struct namespace_set *set = &((const struct master *)context)->namespaces;
    Pb__ListNamespaceDescriptorsResponse *response =
        protobuf_new(&pb__list_namespace_descriptors_response__descriptor, arena);
    response->n_namespacedescriptor = set->count;
    response->namespacedescriptor = ARENA_NEW(arena, Pb__NamespaceDescriptor *, set->count);
    for (size_t i = 0; i < set->count; i++)
        response->namespacedescriptor[i] = describe(set->namespaces[i], arena);
    return &response->base;
}

struct rpc_service namespace_change_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "CreateNamespace", &pb__create_namespace_request__descriptor, create_namespace },
        { "ModifyNamespace", &pb__modify_namespace_request__descriptor, modify_namespace },
        { "DeleteNamespace", &pb__delete_namespace_request__descriptor, delete_namespace },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}

struct rpc_service namespace_listing_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetNamespaceDescriptor", &pb__get_namespace_descriptor_request__descriptor,
          get_namespace_descriptor },
        { "ListNamespaces", &pb__list_namespaces_request__descriptor, list_namespaces },
        { "ListNamespaceDescriptors", &pb__list_namespace_descriptors_request__descriptor,
          list_namespace_descriptors },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
