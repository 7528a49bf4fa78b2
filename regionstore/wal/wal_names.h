/*
 * Where WALs lie, as HBase's multiwal provider names them. S is the server's
 * name, URL-encoded.
 *
 *   ROOT/WALs/<server>/S.S.regiongroup-<group>.<milliseconds>
 *   ROOT/WALs/<server>/S.meta.<milliseconds>.meta
 */
#ifndef DORSAL_WAL_NAMES_H
#define DORSAL_WAL_NAMES_H

#include "base/arena.h"

#define WAL_DIRECTORY "WALs"
#define OLD_WAL_DIRECTORY "oldWALs"

/* group is as in struct wal_options. */
const char *wal_file_name(const char *server_name, int group, int64_t now_ms, struct arena *arena);

bool wal_name_is_meta(const char *name);

/* When the file was created; 0 if the name does not say. */
uint64_t wal_name_time_ms(const char *name);

#endif
