#include "rpc/data/client_service.h"

#include "base/printable.h"

const struct call_type *client_service_find(struct span method)
{
    static const struct call_type *const types[] = { &get_call_type,   &mutate_call_type,
                                                     &multi_call_type, &scan_call_type,
                                                     &exec_call_type,  &exec_on_server_call_type };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_equal(method, types[i]->method))
            return types[i];
    return NULL;
}

struct region *client_service_find_region(const struct call *call,
                                          const Pb__RegionSpecifier *specifier, struct error *error)
{
    const struct span name = span_of_binary(specifier->value);
    const bool is_encoded =
        specifier->type == PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__ENCODED_REGION_NAME;
    const struct region_map *map = call_server(call)->regions;
    const struct span encoded_name = is_encoded ? name : region_name_encoded(name);
    struct region *region = region_map_find(map, encoded_name);
    if (region == NULL && region_map_check_not_moved(map, encoded_name, error))
        error_format(error, ERROR_NOT_SERVING_REGION, "%s is not online", printable(name).text);
    return region != NULL && region_check_serving(region, error) ? region : NULL;
}
