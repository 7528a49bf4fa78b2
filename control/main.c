/* dorsald, the server. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/block_pool.h"
#include "base/log.h"
#include "control/machine.h"
#include "control/node.h"

static bool run(struct eal_arguments eal, const struct command_line *line, struct error *error)
{
    if (line->wants_help || line->wants_version) {
        fputs(line->wants_help ? command_line_help : "dorsald " DORSAL_VERSION "\n", stdout);
        return true;
    }
    if (line->has_listed_settings)
        return true;
    signal(SIGPIPE, SIG_IGN);
    machine_raise_descriptor_limit();
    return node_run(eal, line, error);
}

int main(int argc, char **argv)
{
    const struct eal_arguments eal = eal_take_arguments(&argc, &argv);
    struct command_line line;
    struct error error;
    const bool has_run = command_line_parse(argc, argv, &line, &error) && run(eal, &line, &error);
    if (!has_run)
        log_error("%s", error.message);
    command_line_release(&line);
    block_pool_drain();
    return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
