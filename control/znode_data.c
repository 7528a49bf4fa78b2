#include "control/znode_data.h"

#include "base/proto/cluster.pb-c.h"
#include "base/proto/membership.pb-c.h"

#define WRITER_MAGIC 0xFF

static struct span encode(const ProtobufCMessage *message, struct arena *arena)
{
    /* Some clients reject an empty id. */
    const struct span prefix = SPAN_LITERAL("\xff\0\0\0\6dorsal");
    const struct span body = protobuf_pack_with_magic(message, arena);
    uint8_t *data = arena_alloc(arena, prefix.len + body.len);
    span_put(span_put(data, prefix), body);
    return span_of(data, prefix.len + body.len);
}

struct span znode_data_of_cluster_id(const struct identity *identity, struct arena *arena)
{
    Pb__ClusterId id = PB__CLUSTER_ID__INIT;
    id.cluster_id = (char *)identity->cluster_id;
    return encode(&id.base, arena);
}

struct span znode_data_of_master(const struct identity *identity, struct arena *arena)
{
    Pb__Master master = PB__MASTER__INIT;
    master.master = identity_message(identity, arena);
    master.has_rpc_version = true;
    return encode(&master.base, arena);
}

struct span znode_data_of_meta(const struct identity *identity, struct arena *arena)
{
    Pb__MetaRegionServer meta = PB__META_REGION_SERVER__INIT;
    meta.server = identity_message(identity, arena);
    meta.has_rpc_version = meta.has_state = true;
    meta.state = PB__REGION_STATE__STATE__OPEN;
    return encode(&meta.base, arena);
}

struct span znode_data_of_server(const char *version, struct arena *arena)
{
    Pb__VersionInfo info = PB__VERSION_INFO__INIT;
    info.version = (char *)version;
    info.revision = "Dorsal " DORSAL_VERSION;
    info.url = info.user = info.date = info.src_checksum = "";
    Pb__RegionServerInfo server = PB__REGION_SERVER_INFO__INIT;
    server.has_infoport = true;
    server.infoport = -1;
    server.version_info = &info;
    return encode(&server.base, arena);
}

struct span znode_data_of_table(bool is_enabled, struct arena *arena)
{
    /* The znode's own type, DeprecatedTableState, has the same field and values. */
    Pb__TableState message = PB__TABLE_STATE__INIT;
    message.state = is_enabled ? PB__TABLE_STATE__STATE__ENABLED : PB__TABLE_STATE__STATE__DISABLED;
    return encode(&message.base, arena);
}

void *znode_data_unpack(const ProtobufCMessageDescriptor *descriptor, struct span data,
                        struct arena *arena)
{
    if (data.len > 0 && data.ptr[0] == WRITER_MAGIC) {
        uint32_t writer_bytes;
        struct span writer;
        data = span_after(data, 1);
        if (!span_take_be32(&data, &writer_bytes) || !span_take(&data, writer_bytes, &writer))
            return NULL;
    }
    return protobuf_unpack_with_magic(descriptor, data, arena);
}
