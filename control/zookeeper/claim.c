#include "control/zookeeper/claim.h"

#include "base/printable.h"
#include "base/proto/cluster.pb-c.h"
#include "control/znode_data.h"

struct survey {
    struct znode_access *access;
    const char *parent;
    const struct identity *identity;
    bool has_our_cluster_id;
    struct znode_content master;
    struct name_list servers;
};

static const char *path_of(const struct survey *survey, const char *name)
{
    return arena_format(&survey->access->arena, "%s/%s", survey->parent, name);
}

static bool check_server(const struct survey *survey, const char *role, const char *server_name)
{
    const struct identity *identity = survey->identity;
    struct arena *arena = &survey->access->arena;
    const char *our_address = arena_format(arena, "%s,%u,", identity->host, identity->port);
    const bool is_former_self =
        survey->has_our_cluster_id &&
        span_starts_with(span_of_text(server_name), span_of_text(our_address));
    return is_former_self || strcmp(server_name, identity_server_name(identity, arena)) == 0 ||
           error_set(survey->access->error, ERROR_IO,
                     "the parent znode %s belongs to another live cluster, with the %s %s; choose "
                     "another parent or, if that server has died, wait until its session expires",
                     survey->parent, role, printable(span_of_text(server_name)).text);
}

static bool check_master(const struct survey *survey)
{
    if (!survey->master.exists)
        return true;
    struct arena *arena = &survey->access->arena;
    const Pb__Master *message =
        znode_data_unpack(&pb__master__descriptor, survey->master.data, arena);
    if (message == NULL)
        return error_set(survey->access->error, ERROR_IO,
                         "the parent znode %s is not HBase's: its znode master names no server",
                         survey->parent);
    return check_server(survey, "master", server_name_text(message->master, arena));
}

static bool take_survey(struct survey *survey)
{
    struct znode_access *access = survey->access;
    struct znode_content id;
    if (!znode_read(access, path_of(survey, MASTER_ZNODE), ZNODE_WATCHED, &survey->master) ||
        !znode_read(access, path_of(survey, CLUSTER_ID_ZNODE), ZNODE_PLAIN, &id) ||
        !znode_list(access, path_of(survey, SERVERS_ZNODE), &survey->servers))
        return false;
    const char *ours = survey->identity->cluster_id;
    const Pb__ClusterId *theirs =
        znode_data_unpack(&pb__cluster_id__descriptor, id.data, &access->arena);
    survey->has_our_cluster_id =
        ours == NULL || (theirs != NULL && strcmp(theirs->cluster_id, ours) == 0);
    if (!check_master(survey))
        return false;
    for (size_t i = 0; i < survey->servers.count; i++)
        if (!check_server(survey, "RegionServer", survey->servers.names[i]))
            return false;
    return true;
}

bool claim_check(struct znode_access *access, const char *parent, const struct identity *identity)
{
    return take_survey(
        &(struct survey){ .access = access, .parent = parent, .identity = identity });
}

static bool register_server(const struct survey *survey)
{
    struct znode_access *access = survey->access;
    const char *directory = path_of(survey, SERVERS_ZNODE);
    const char *name = identity_server_name(survey->identity, &access->arena);
    for (size_t i = 0; i < survey->servers.count; i++)
        if (strcmp(survey->servers.names[i], name) != 0 &&
            !znode_remove(
                access, arena_format(&access->arena, "%s/%s", directory, survey->servers.names[i])))
            return false;
    return znode_make_path(access, directory) &&
           znode_write(access, arena_format(&access->arena, "%s/%s", directory, name),
                       SPAN_LITERAL(""), ZNODE_EPHEMERAL | ZNODE_WATCHED);
}

bool claim_stake(struct znode_access *access, const char *parent, const struct identity *identity)
{
    struct survey survey = { .access = access, .parent = parent, .identity = identity };
    struct arena *arena = &access->arena;
    /* The master's znode comes first: of two servers that found the parent free, one fails here. */
    return take_survey(&survey) && znode_make_path(access, parent) &&
           znode_rewrite(access, path_of(&survey, MASTER_ZNODE), &survey.master,
                         znode_data_of_master(identity, arena), ZNODE_EPHEMERAL | ZNODE_WATCHED) &&
           znode_write(access, path_of(&survey, CLUSTER_ID_ZNODE),
                       znode_data_of_cluster_id(identity, arena), ZNODE_WATCHED) &&
           register_server(&survey) &&
           znode_write(access, path_of(&survey, META_ZNODE), znode_data_of_meta(identity, arena),
                       ZNODE_WATCHED);
}
