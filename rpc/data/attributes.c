#include "rpc/data/attributes.h"

#include <string.h>

/* The feature that the attribute asks for, if Dorsal lacks it. */
static const char *missing_feature(const Pb__NameBytesPair *attribute)
{
    if (strcmp(attribute->name, "_raw_") == 0)
        return attribute->value.len > 0 && attribute->value.data[0] != 0 ? "A raw scan" : NULL;
    if (strcmp(attribute->name, "_ttl") == 0)
        return "Cell TTL";
    if (strcmp(attribute->name, "VISIBILITY") == 0)
        return "Cell visibility";
    if (strcmp(attribute->name, "acl") == 0)
        return "A cell ACL";
    return NULL;
}

bool attributes_check(Pb__NameBytesPair *const *attributes, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const char *feature = missing_feature(attributes[i]);
        if (feature != NULL)
            return error_not_implemented(error, feature);
    }
    return true;
}
