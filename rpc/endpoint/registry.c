#include "rpc/endpoint/registry.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/printable.h"
#include "rpc/endpoint/aggregate.h"
#include "rpc/endpoint/loaded_method.h"
#include "rpc/endpoint/mutate_rows.h"

struct endpoint_registry {
    struct endpoint_method *methods;
    size_t method_count;
    void **objects;
    size_t object_count;
};

static void add_methods(struct endpoint_registry *registry, const struct endpoint_method *methods,
                        size_t count)
{
    registry->methods =
        memory_resize(registry->methods, registry->method_count + count, sizeof *methods);
    memcpy(registry->methods + registry->method_count, methods, count * sizeof *methods);
    registry->method_count += count;
}

static bool add_loaded_method(struct endpoint_registry *registry, const char *path,
                              const struct dorsal_method *loaded, struct error *error)
{
    if (loaded->service == NULL || loaded->name == NULL || loaded->run == NULL)
        return error_set(error, ERROR_IO,
                         "a method of the endpoint %s lacks its service, name or function", path);
    const struct endpoint_method method = loaded_method(loaded);
    struct error absence;
    if (endpoint_registry_find(registry, method.service, method.name, method.is_for_server,
                               &absence) != NULL)
        return error_set(error, ERROR_IO, "the endpoint %s has %s.%s, which is there already", path,
                         method.service, method.name);
    add_methods(registry, &method, 1);
    return true;
}

static bool load(struct endpoint_registry *registry, const char *path, struct error *error)
{
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (object == NULL)
        return error_set(error, ERROR_IO, "cannot load the endpoint %s", dlerror());
    registry->objects = memory_resize(registry->objects, registry->object_count + 1, sizeof object);
    registry->objects[registry->object_count++] = object;

    const struct dorsal_endpoint *endpoint = dlsym(object, "dorsal_endpoint");
    if (endpoint == NULL)
        return error_set(error, ERROR_IO, "%s is no endpoint: it does not define dorsal_endpoint",
                         path);
    if (endpoint->version != DORSAL_ENDPOINT_VERSION)
        return error_set(error, ERROR_IO,
                         "the endpoint %s is for version %u of dorsal_endpoint.h, not %d", path,
                         endpoint->version, DORSAL_ENDPOINT_VERSION);
    for (size_t i = 0; i < endpoint->method_count; i++)
        if (!add_loaded_method(registry, path, &endpoint->methods[i], error))
            return false;
    return true;
}

struct endpoint_registry *endpoint_registry_create(const char *paths, struct error *error)
{
    struct endpoint_registry *registry = memory_alloc(1, sizeof *registry);
    add_methods(registry, &mutate_rows_method, 1);
    add_methods(registry, aggregate_methods, AGGREGATE_METHOD_COUNT);
    char *const list = paths == NULL ? NULL : memory_copy(span_of_text(paths));
    bool is_loaded = true;
    for (char *rest = list; is_loaded && rest != NULL;)
        is_loaded = load(registry, strsep(&rest, ","), error);
    free(list);
    if (is_loaded)
        return registry;
    endpoint_registry_destroy(registry);
    return NULL;
}

void endpoint_registry_destroy(struct endpoint_registry *registry)
{
    if (registry == NULL)
        return;
    for (size_t i = 0; i < registry->object_count; i++)
        dlclose(registry->objects[i]);
    free(registry->objects);
    free(registry->methods);
    free(registry);
}

const struct endpoint_method *endpoint_registry_find(const struct endpoint_registry *registry,
                                                     const char *service, const char *method,
                                                     bool is_for_server, struct error *error)
{
    bool has_service = false;
    for (size_t i = 0; i < registry->method_count; i++) {
        const struct endpoint_method *each = &registry->methods[i];
        if (each->is_for_server != is_for_server || strcmp(each->service, service) != 0)
            continue;
        if (strcmp(each->name, method) == 0)
            return each;
        has_service = true;
    }
    if (has_service)
        error_format(error, ERROR_UNKNOWN_PROTOCOL, "Unknown method %s called on service %s",
                     printable(span_of_text(method)).text, service);
    else
        error_format(
            error, ERROR_UNKNOWN_PROTOCOL,
            "No registered coprocessor service found for %s; Dorsal runs only native endpoints",
            printable(span_of_text(service)).text);
    return NULL;
}
