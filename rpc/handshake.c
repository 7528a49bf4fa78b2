#include "rpc/handshake.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/proto/rpc.pb-c.h"
#include "rpc/cell_compression.h"
#include "rpc/core.h"
#include "rpc/frame.h"
#include "rpc/response.h"

#define PREAMBLE_BYTES 6
#define AUTH_SIMPLE 0x50
#define AUTH_KERBEROS 0x51
#define AUTH_DIGEST 0x52
#define SASL_SUCCESS 0
#define SASL_SWITCH_TO_SIMPLE_AUTH (-88)
#define CODEC_PACKAGE "org.apache.hadoop.hbase.codec."

static bool check_preamble(struct span preamble, struct error *error)
{
    if (!span_starts_with(preamble, SPAN_LITERAL("HBas")))
        return error_set(error, ERROR_FATAL_CONNECTION,
                         "Expected HEADER=HBas but received HEADER=%s",
                         printable(span_of(preamble.ptr, 4)).text);
    if (preamble.ptr[4] != 0)
        return error_set(error, ERROR_FATAL_CONNECTION, "serverVersion=0, clientVersion=%u",
                         preamble.ptr[4]);
    if (preamble.ptr[5] != AUTH_SIMPLE && preamble.ptr[5] != AUTH_KERBEROS &&
        preamble.ptr[5] != AUTH_DIGEST)
        return error_set(error, ERROR_FATAL_CONNECTION, "Unknown authMethod=%u", preamble.ptr[5]);
    return true;
}

static enum handshake_status take_preamble(enum handshake_step *step, struct span *in,
                                           const struct rpc_server *server, struct buffer *out,
                                           struct error *error)
{
    struct span preamble;
    if (!span_take(in, PREAMBLE_BYTES, &preamble))
        return HANDSHAKE_NEEDS_BYTES;
    if (span_equal(preamble, SPAN_LITERAL("Regist"))) {
        response_write(out, CONNECTION_CALL_ID, server->connection_registry, SPAN_LITERAL(""));
        return HANDSHAKE_ANSWERED;
    }
    if (span_equal(preamble, SPAN_LITERAL("Securi"))) {
        error_format(error, ERROR_SECURITY_NOT_ENABLED, "Dorsal has no authentication");
        response_write_error(out, CONNECTION_CALL_ID, error);
        return HANDSHAKE_ADVANCED;
    }
    if (!check_preamble(preamble, error))
        return HANDSHAKE_REFUSED;
    *step = preamble.ptr[5] == AUTH_SIMPLE ? HANDSHAKE_HEADER : HANDSHAKE_SASL_TOKEN;
    if (*step == HANDSHAKE_SASL_TOKEN)
        put_be32(put_be32(buffer_extend(out, 2 * sizeof(uint32_t)), SASL_SUCCESS),
                 (uint32_t)SASL_SWITCH_TO_SIMPLE_AUTH);
    return HANDSHAKE_ADVANCED;
}

static bool choose_service(const char *name, const struct rpc_server *server,
                           struct client_profile *client, struct error *error)
{
    if (name == NULL)
        return error_set(error, ERROR_UNKNOWN_SERVICE, "The connection header names no service");
    client->uses_client_service = strcmp(name, CLIENT_SERVICE_NAME) == 0;
    client->service_name = client->uses_client_service ? CLIENT_SERVICE_NAME : NULL;
    for (size_t i = 0; i < server->service_count; i++)
        if (strcmp(name, server->services[i].name) == 0)
            client->service_name = server->services[i].name;
    return client->service_name != NULL ||
           error_set(error, ERROR_UNKNOWN_SERVICE, "The service %s is not implemented in Dorsal",
                     printable(span_of_text(name)).text);
}

static bool choose_cell_format(const char *codec, struct client_profile *client,
                               struct error *error)
{
    if (codec == NULL || codec[0] == '\0')
        client->cell_format = CELLS_IN_PROTOBUF;
    else if (strcmp(codec, CODEC_PACKAGE "KeyValueCodec") == 0)
        client->cell_format = CELLS_IN_BLOCK;
    else if (strcmp(codec, CODEC_PACKAGE "KeyValueCodecWithTags") == 0)
        client->cell_format = CELLS_IN_BLOCK_WITH_TAGS;
    else
        return error_set(error, ERROR_UNSUPPORTED_CELL_CODEC,
                         "The cell codec %s is not implemented in Dorsal",
                         printable(span_of_text(codec)).text);
    return true;
}

static bool choose_compressor(const char *name, struct client_profile *client, struct error *error)
{
    if (name == NULL || client->cell_format == CELLS_IN_PROTOBUF)
        return true;
    client->compressor = cell_compression_find(name);
    return client->compressor != NULL ||
           error_set(error, ERROR_UNSUPPORTED_COMPRESSOR,
                     "The cell block compressor %s is not implemented in Dorsal",
                     printable(span_of_text(name)).text);
}

static uint64_t version_of(const Pb__VersionInfo *info)
{
    if (info == NULL)
        return 0;
    if (info->has_version_major && info->has_version_minor)
        return CLIENT_VERSION(info->version_major, info->version_minor);
    char *rest;
    const uint32_t major = (uint32_t)strtoul(info->version, &rest, 10);
    return CLIENT_VERSION(major, *rest == '.' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0);
}

static void name_user(const Pb__UserInformation *info, struct user_name *user)
{
    const char *name = info == NULL ? "" : info->effective_user;
    snprintf(user->text, sizeof user->text, "%.*s", (int)strcspn(name, "/@"), name);
}

static bool read_header(struct span encoded, const struct rpc_server *server,
                        struct client_profile *client, struct user_name *user, struct error *error)
{
    struct arena arena = { 0 };
    const Pb__ConnectionHeader *header =
        protobuf_unpack(&pb__connection_header__descriptor, encoded, &arena);
    const bool is_valid =
        header == NULL
            ? error_set(error, ERROR_FATAL_CONNECTION, "The connection header cannot be parsed")
            : choose_service(header->service_name, server, client, error) &&
                  choose_cell_format(header->cell_block_codec_class, client, error) &&
                  choose_compressor(header->cell_block_compressor_class, client, error);
    if (is_valid) {
        client->version = version_of(header->version_info);
        name_user(header->user_info, user);
    }
    arena_release(&arena);
    return is_valid;
}

enum handshake_status handshake_advance(enum handshake_step *step, struct span *in,
                                        const struct rpc_server *server,
                                        struct client_profile *client, struct user_name *user,
                                        struct buffer *out, struct error *error)
{
    if (*step == HANDSHAKE_PREAMBLE)
        return take_preamble(step, in, server, out, error);

    struct span rest = *in;
    struct span content;
    uint32_t length;
    if (!span_take_be32(&rest, &length))
        return HANDSHAKE_NEEDS_BYTES;
    if (length > HEADER_BYTES_MAX) {
        error_format(error, ERROR_FATAL_CONNECTION,
                     "A connection header of %u bytes is over the limit of %zu", length,
                     HEADER_BYTES_MAX);
        return HANDSHAKE_REFUSED;
    }
    if (!span_take(&rest, length, &content))
        return HANDSHAKE_NEEDS_BYTES;
    if (*step == HANDSHAKE_HEADER && !read_header(content, server, client, user, error))
        return HANDSHAKE_REFUSED;
    *in = rest;
    *step = *step == HANDSHAKE_HEADER ? HANDSHAKE_DONE : HANDSHAKE_HEADER;
    return HANDSHAKE_ADVANCED;
}
