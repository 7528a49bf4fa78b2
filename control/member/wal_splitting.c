#include "control/member/wal_splitting.h"

#include <fnmatch.h>

#include "control/member/root_match.h"
#include "regionstore/wal/wal_split.h"

#define NOTHING_FLUSHED (-1)

struct inquiry {
    struct master_link *link;
    bool has_failed; /* A master that is away is not waited for again with each region. */
};

static int64_t last_flushed_id(void *context, struct span encoded_name)
{
    struct inquiry *inquiry = context;
    struct dorsal_error failure;
    int64_t id;
    if (!inquiry->has_failed &&
        master_link_ask_flushed_id(inquiry->link, encoded_name, &id, &failure))
        return id;
    inquiry->has_failed = true;
    return NOTHING_FLUSHED;
}

/* A WAL that is missing counts as split, so a path that leads elsewhere must fail. */
static const char *own_path_of(const struct root_directory *root, const char *uri,
                               struct arena *arena, struct error *error)
{
    const char *tail = strchr(uri, '/');
    while (tail != NULL && fnmatch("/WALs/*-splitting/*", tail, FNM_PATHNAME) != 0)
        tail = strchr(tail + 1, '/');
    if (tail == NULL) {
        error_format(error, ERROR_DO_NOT_RETRY, "%.300s is not a dead server's WAL", uri);
        return NULL;
    }
    return root_match(root, arena_format(arena, "%.*s", (int)(tail - uri), uri), error)
               ? arena_format(arena, "%s%s", root->path, tail)
               : NULL;
}

static bool split(struct host *host, struct master_link *link, struct span parameter,
                  struct arena *arena, struct error *error)
{
    const Pb__SplitWALParameter *message =
        protobuf_unpack(&pb__split_walparameter__descriptor, parameter, arena);
    if (message == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "the SplitWALParameter is malformed");
    const struct root_directory *root = host->options.root;
    const char *path = own_path_of(root, message->wal_path, arena, error);
    const struct wal_split_options options = {
        .file_system = store_file_system(host->store),
        .root = root->path,
        .skips_errors = host->options.tuning.store.replay_skips_errors,
        .last_flushed_id = last_flushed_id,
        .context = &(struct inquiry){ .link = link },
    };
    return path != NULL && wal_split(&options, path, error);
}

bool wal_splitting_run(struct host *host, struct master_link *link, struct span parameter,
                       struct error *error)
{
    struct arena arena = { 0 };
    const bool is_split = split(host, link, parameter, &arena, error);
    arena_release(&arena);
    return is_split;
}
