#include "control/replication/names.h"

struct span queue_id_peer(const char *queue_id)
{
    return span_of(queue_id, strcspn(queue_id, "-"));
}

bool queue_id_is_claimed(const char *queue_id)
{
    return strchr(queue_id, '-') != NULL;
}

const char *queue_id_claimed(const char *queue_id, const char *dead_server, struct arena *arena)
{
    return arena_format(arena, "%s-%s", queue_id, dead_server);
}

struct span log_name_group(const char *name)
{
    const char *dot = strrchr(name, '.');
    return span_of(name, dot == NULL ? strlen(name) : (size_t)(dot - name));
}
