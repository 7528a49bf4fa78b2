/*
 * Tables and regions as HBase's messages name them. Within Dorsal a table's name
 * is text: "namespace:qualifier", or the bare qualifier in the default namespace.
 */
#ifndef DORSAL_NAME_MESSAGES_H
#define DORSAL_NAME_MESSAGES_H

#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"
#include "regionstore/region_info.h"

#define DEFAULT_NAMESPACE "default"
#define SYSTEM_NAMESPACE "hbase"

struct span table_namespace(struct span table);
struct span table_qualifier(struct span table);

/* By namespace and then qualifier, as HBase lists tables. */
int table_name_compare(struct span a, struct span b);

/* These three copy into the arena all that their result points to. */
struct span table_name_of_message(const Pb__TableName *message, struct arena *arena);
Pb__TableName *table_name_message(struct span table, struct arena *arena);
Pb__RegionInfo *region_info_message(const struct region_info *info, struct arena *arena);

/* In the arena. The message's flags are not looked at. */
struct region_info region_info_of_message(const Pb__RegionInfo *message, struct arena *arena);

/* It borrows from the message, and is empty if that holds no region's name. */
struct span encoded_name_of_specifier(const Pb__RegionSpecifier *specifier);

#endif
