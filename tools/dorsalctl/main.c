#include <errno.h>
#include <locale.h>

#include "tools/dorsalctl/cli/help.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"
#include "tools/dorsalctl/doctor/commands.h"
#include "tools/dorsalctl/files/commands.h"
#include "tools/dorsalctl/monitor/commands.h"
#include "tools/dorsalctl/transfer/commands.h"

#define COMMANDS(...) ((const struct command *const[]){ __VA_ARGS__, NULL })

static const struct command_group groups[] = {
    { "Rows", COMMANDS(&put_command, &get_command, &scan_command, &count_command, &delete_command,
                       &incr_command, &append_command, &import_command, &export_command) },
    { "Tables", COMMANDS(&create_command, &list_command, &describe_command, &alter_command,
                         &disable_command, &enable_command, &truncate_command, &drop_command) },
    { "Regions", COMMANDS(&regions_command, &flush_command, &compact_command, &split_command) },
    { "Servers", COMMANDS(&servers_command, &move_command, &drain_command) },
    { "Replication",
      COMMANDS(&add_peer_command, &list_peers_command, &alter_peer_command, &disable_peer_command,
               &enable_peer_command, &remove_peer_command, &verify_command) },
    { "Namespaces",
      COMMANDS(&create_namespace_command, &list_namespaces_command, &drop_namespace_command) },
    { "Snapshots", COMMANDS(&snapshot_command, &list_snapshots_command, &clone_snapshot_command,
                            &restore_snapshot_command, &delete_snapshot_command) },
    { "Quotas", COMMANDS(&set_quota_command, &list_quotas_command, &remove_quota_command) },
    { "A server on this machine", COMMANDS(&stats_command, &top_command, &doctor_command) },
    { "Files, with no server", COMMANDS(&hfile_command, &wal_command) },
    { 0 },
};

static enum outcome obey(struct invocation *call)
{
    const bool wants_help = flag_is_set(call, "help");
    if (flag_is_set(call, "version")) {
        puts("dorsalctl " DORSAL_VERSION);
    } else if (call->command == NULL) {
        help_print_overview(wants_help ? stdout : stderr, groups);
        return wants_help ? OUTCOME_OK : OUTCOME_USAGE;
    } else if (wants_help) {
        help_print_command(stdout, call->command);
    } else {
        return call->command->run != NULL ? call->command->run(call) : session_run(call);
    }
    return OUTCOME_OK;
}

int main(int argc, char **argv)
{
    /* What is escaped must not depend on who runs the command. */
    setlocale(LC_CTYPE, "C.UTF-8");
    struct invocation call;
    enum outcome outcome = invocation_read(&call, groups, argc, argv);
    if (outcome == OUTCOME_OK)
        outcome = obey(&call);
    arena_release(&call.arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        outcome = fail(OUTCOME_FAILED, "cannot write to standard output: %s", strerror(errno));
    return (int)outcome;
}
