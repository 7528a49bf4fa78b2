/* How requests name HBase's services and regions. For any thread. */
#ifndef DORSAL_CLIENT_SERVICES_H
#define DORSAL_CLIENT_SERVICES_H

#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"

#define CLIENT_DATA_SERVICE "ClientService"
#define CLIENT_ADMIN_SERVICE "AdminService"
#define CLIENT_MASTER_SERVICE "MasterService"
#define CLIENT_REGISTRY_SERVICE "ClientMetaService"

#define CLIENT_META_REGION SPAN_LITERAL("hbase:meta,,1")
#define CLIENT_META_FAMILY "info"

/* It borrows the name. */
static inline Pb__RegionSpecifier client_region_specifier(struct span name)
{
    Pb__RegionSpecifier region = PB__REGION_SPECIFIER__INIT;
    region.type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    region.value = binary_of_span(name);
    return region;
}

#endif
