#include <errno.h>
#include <locale.h>

#include "tools/dorsalctl/cli/help.h"
#include "tools/dorsalctl/files/commands.h"

#define COMMANDS(...) ((const struct command *const[]){ __VA_ARGS__, NULL })

static const struct command_group groups[] = {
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
        return call->command->run(call);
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
