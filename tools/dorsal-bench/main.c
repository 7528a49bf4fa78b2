#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "dataplane/eal.h"
#include "dataplane/nic/nic_transport.h"
#include "dataplane/socket_transport.h"
#include "tools/dorsal-bench/echo_server.h"
#include "tools/dorsal-bench/library_commands.h"
#include "tools/dorsal-bench/run.h"
#include "tools/dorsal-bench/stream_echo.h"

#define EXIT_USAGE 2

/* By default the one loop never sleeps, so that its own waking is in no latency. */
static struct loop_group *create_loop(const struct options *options)
{
    if (options->command == COMMAND_STREAM_ECHO_SERVER)
        return loop_group_create(1, NS_PER_MS); /* As dorsald's. */
    return loop_group_create(1, options->sleeps ? 0 : LOOP_SPIN_FOREVER);
}

static bool run_on(const struct options *options, struct loop_group *loops,
                   struct transport *transport, struct error *error)
{
    return options->command == COMMAND_STREAM_ECHO_SERVER
               ? stream_echo_serve(options->server, loops, transport, error)
               : run_command(options, loops, transport, error);
}

static void allow_many_sockets(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool run_on_sockets(const struct options *options, struct error *error)
{
    if (options->command == COMMAND_ECHO_SERVER)
        return echo_server_run(options->server, error);
    if (command_uses_library(options->command))
        return library_command_run(options, error);
    allow_many_sockets();
    struct loop_group *loops = create_loop(options);
    struct transport *transport = socket_transport_create(loops);
    const bool has_succeeded = run_on(options, loops, transport, error);
    transport->destroy(transport);
    loop_group_destroy(loops);
    return has_succeeded;
}

static bool run_on_nic(const struct options *options, struct eal_arguments eal,
                       const struct nic_options *nic, struct error *error)
{
    if (!eal_start(eal, error))
        return false;
    struct loop_group *loops = create_loop(options);
    struct transport *transport = nic_transport_create(loops, nic, error);
    const bool has_succeeded = transport != NULL && run_on(options, loops, transport, error);
    if (transport != NULL)
        transport->destroy(transport);
    loop_group_destroy(loops);
    eal_stop();
    return has_succeeded;
}

static bool parse_network(const struct options *options, struct eal_arguments eal,
                          struct nic_options *nic, struct error *error)
{
    struct endpoint server;
    if (!endpoint_parse(options->server, &server, error))
        return false;
    if (options->nic_address != NULL)
        return nic_options_parse(options->nic_address, options->gateway, nic, error);
    return eal.count == 0 || error_set(error, ERROR_IO, "EAL options need --nic-address");
}

static int fail(const struct error *error, int status)
{
    fprintf(stderr, "dorsal-bench: %s\n", error->message);
    return status;
}

int main(int argc, char **argv)
{
    const struct eal_arguments eal = eal_take_arguments(&argc, &argv);
    struct options options;
    struct nic_options nic;
    struct error error;
    if (!options_parse(argc, argv, &options, &error))
        return fail(&error, EXIT_USAGE);
    if (options.wants_help) {
        fputs(options_help, stdout);
        return EXIT_SUCCESS;
    }
    if (!parse_network(&options, eal, &nic, &error))
        return fail(&error, EXIT_USAGE);
    const bool has_succeeded = options.nic_address == NULL
                                   ? run_on_sockets(&options, &error)
                                   : run_on_nic(&options, eal, &nic, &error);
    return has_succeeded ? EXIT_SUCCESS : fail(&error, EXIT_FAILURE);
}
