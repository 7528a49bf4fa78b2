#include "rpc/client/cluster/quorum.h"

#include "base/printable.h"

#define DEFAULT_PORT ":2181"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

/* With its colon; empty if there is none. */
static struct span last_port(const char *list, const char *end)
{
    for (const char *at = end; at > list && at[-1] != ',' && at[-1] != ']'; at--)
        if (at[-1] == ':')
            return span_of(at - 1, 1 + strspn(at, "0123456789"));
    return SPAN_LITERAL("");
}

static bool add_node(struct client_quorum *quorum, struct span given, struct span default_port,
                     struct arena *arena, struct dorsal_error *error)
{
    struct span text = given;
    while (text.len > 0 && text.ptr[0] == ' ')
        text = span_after(text, 1);
    while (text.len > 0 && text.ptr[text.len - 1] == ' ')
        text.len--;
    const bool has_port =
        text.len == 0 || (memchr(text.ptr, ':', text.len) != NULL && text.ptr[text.len - 1] != ']');
    const char *whole = arena_format(arena, "%.*s%.*s", (int)MIN(text.len, CLIENT_ADDRESS_BYTES),
                                     (const char *)text.ptr, has_port ? 0 : (int)default_port.len,
                                     (const char *)default_port.ptr);
    quorum->is_exact &=
        text.len == given.len && whole + strspn(whole, HOST_CHARACTERS) == strrchr(whole, ':');
    return client_address_set(quorum->nodes[quorum->node_count++], span_of_text(whole)) ||
           client_invalid(error, "'%s' is not HOST:PORT with a port from 1 to 65535",
                          printable(text).text);
}

static bool add_nodes(struct client_quorum *quorum, const char *list, const char *end,
                      struct span default_port, struct arena *arena, struct dorsal_error *error)
{
    size_t count = 1;
    for (const char *at = list; at < end; at++)
        count += *at == ',';
    quorum->nodes = arena_alloc(arena, count * sizeof *quorum->nodes);
    for (const char *comma; list <= end; list = comma + 1) {
        comma = MIN(strchrnul(list, ','), end);
        if (!add_node(quorum, span_of(list, (size_t)(comma - list)), default_port, arena, error))
            return false;
    }
    return true;
}

bool client_quorum_parse(const char *key, struct arena *arena, struct client_quorum *quorum,
                         struct dorsal_error *error)
{
    const char *slash = strchrnul(key, '/');
    const bool has_parent = *slash == '/';
    const bool has_colon = has_parent && slash > key && slash[-1] == ':';
    const char *end = slash - has_colon;
    const struct span port = last_port(key, end);
    *quorum = (struct client_quorum){
        .parent = has_parent ? arena_format(arena, "%s", slash) : NULL,
        .is_exact = port.len > 0 && has_colon == has_parent,
    };
    return add_nodes(quorum, key, end, port.len > 0 ? port : SPAN_LITERAL(DEFAULT_PORT), arena,
                     error);
}

bool client_quorum_parse_servers(const char *list, struct arena *arena,
                                 struct client_quorum *quorum, struct dorsal_error *error)
{
    *quorum = (struct client_quorum){ 0 };
    return add_nodes(quorum, list, list + strlen(list), SPAN_LITERAL(""), arena, error);
}

const char *client_quorum_servers(const struct client_quorum *quorum, struct arena *arena)
{
    char *servers = arena_alloc(arena, quorum->node_count * sizeof *quorum->nodes);
    char *end = servers;
    for (size_t i = 0; i < quorum->node_count; i++)
        end = stpcpy(i == 0 ? end : stpcpy(end, ","), quorum->nodes[i]);
    return servers;
}
