#include "rpc/data/attributes.h"

#include <string.h>

/* The feature that the attribute asks for, if Dorsal lacks it. */
static const char *missing_feature(const Pb__NameBytesPair *attribute)
{
    if (strcmp(attribute->name, "VISIBILITY") == 0)
        return "Cell visibility";
    if (strcmp(attribute->name, "acl") == 0)
        return "A cell ACL";
    return NULL;
}

const Pb__NameBytesPair *attributes_find(Pb__NameBytesPair *const *attributes, size_t count,
                                         const char *name)
{
    while (count-- > 0)
        if (strcmp(attributes[count]->name, name) == 0)
            return attributes[count];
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
