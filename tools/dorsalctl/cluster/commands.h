/* The commands that call a cluster, by the file that has them. */
#ifndef DORSAL_CTL_CLUSTER_COMMANDS_H
#define DORSAL_CTL_CLUSTER_COMMANDS_H

#include "tools/dorsalctl/cli/command.h"

/* reads.c */
extern const struct command get_command, scan_command, count_command;
/* writes.c */
extern const struct command put_command, delete_command, incr_command, append_command;
/* schemas.c */
extern const struct command create_command, alter_command, describe_command;
/* tables.c */
extern const struct command list_command, enable_command, disable_command, drop_command,
    truncate_command;
/* regions.c */
extern const struct command regions_command, flush_command, compact_command, split_command;
/* servers.c */
extern const struct command servers_command, move_command, drain_command;
/* peers.c */
extern const struct command add_peer_command, list_peers_command, alter_peer_command,
    disable_peer_command, enable_peer_command, remove_peer_command;
/* verify.c */
extern const struct command verify_command;
/* namespaces.c */
extern const struct command create_namespace_command, drop_namespace_command,
    list_namespaces_command;
/* snapshots.c */
extern const struct command snapshot_command, list_snapshots_command, clone_snapshot_command,
    restore_snapshot_command, delete_snapshot_command;
/* quotas.c */
extern const struct command set_quota_command, remove_quota_command, list_quotas_command;

#endif
