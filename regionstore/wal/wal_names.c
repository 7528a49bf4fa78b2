#include "regionstore/wal/wal_names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "regionstore/wal/wal.h"

#define META_SUFFIX ".meta"

/* As java.net.URLEncoder does for a host name, which has no spaces. */
static const char *url_encode(const char *text, struct arena *arena)
{
    char *encoded = ARENA_NEW(arena, char, 3 * strlen(text) + 1);
    char *out = encoded;
    for (const unsigned char *in = (const unsigned char *)text; *in != '\0'; in++)
        out += sprintf(out, isalnum(*in) || strchr(".-*_", *in) != NULL ? "%c" : "%%%02X", *in);
    return encoded;
}

const char *wal_file_name(const char *server_name, int group, int64_t now_ms, struct arena *arena)
{
    const char *server = url_encode(server_name, arena);
    if (group == WAL_GROUP_META)
        return arena_format(arena, "%s.meta.%" PRId64 META_SUFFIX, server, now_ms);
    return arena_format(arena, "%s.%s.regiongroup-%d.%" PRId64, server, server, group, now_ms);
}

bool wal_name_is_meta(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix != NULL && strcmp(suffix, META_SUFFIX) == 0;
}

uint64_t wal_name_time_ms(const char *name)
{
    const size_t length = strlen(name) - (wal_name_is_meta(name) ? strlen(META_SUFFIX) : 0);
    const char *dot = memrchr(name, '.', length);
    return dot == NULL ? 0 : strtoull(dot + 1, NULL, 10);
}
