#include "dataplane/eal.h"

#include <assert.h>
#include <errno.h>
#include <rte_devargs.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_launch.h>
#include <rte_lcore.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/log.h"
#include "dataplane/nic/dpdk_log.h"

struct eal_arguments eal_take_arguments(int *argc, char ***argv)
{
    char **words = *argv;
    for (int i = 1; i < *argc; i++) {
        if (strcmp(words[i], "--") == 0) {
            words[i] = words[0];
            *argv += i;
            *argc -= i;
            return (struct eal_arguments){ .values = words + 1, .count = i - 1 };
        }
    }
    return (struct eal_arguments){ 0 };
}

/* Left to itself, the EAL would overlook every CPU numbered RTE_MAX_LCORE or higher. */
static char *lcore_for_each_allowed_cpu(struct arena *arena)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        log_fatal("cannot read the CPU affinity: %s", strerror(errno));
    char *option = "--lcores=";
    unsigned lcore = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && lcore < RTE_MAX_LCORE; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            option = arena_format(arena, "%s%s%u@%zu", option, lcore == 0 ? "" : ",", lcore, cpu);
            lcore++;
        }
    }
    return option;
}

/*
 * The EAL fails if it cannot make its telemetry socket, and the default place
 * for that, /tmp/dpdk, is closed to all but the first user who came by.
 */
static bool can_make_telemetry_socket(struct arena *arena)
{
    const char *parent = getenv("RUNTIME_DIRECTORY");
    if (parent == NULL)
        parent = getuid() == 0 ? "/var/run" : getenv("XDG_RUNTIME_DIR");
    const char *directory = arena_format(arena, "%s/dpdk", parent == NULL ? "/tmp" : parent);
    if ((mkdir(directory, S_IRWXU) == 0 || errno == EEXIST) && access(directory, W_OK | X_OK) == 0)
        return true;
    log_warning("there is no stats socket, since %s cannot be used (%s); set RUNTIME_DIRECTORY",
                directory, strerror(errno));
    return false;
}

/* With --no-shconf processes share a prefix, and each takes the first free telemetry socket. */
static struct eal_arguments default_arguments(struct arena *arena)
{
    char *values[] = {
        "--no-pci",       "--no-huge", "--no-shconf", "-m256", lcore_for_each_allowed_cpu(arena),
        "--no-telemetry",
    };
    return (struct eal_arguments){
        .values = memcpy(arena_alloc(arena, sizeof values), values, sizeof values),
        .count = (int)COUNT_OF(values) - (can_make_telemetry_socket(arena) ? 1 : 0),
    };
}

static bool has_option(struct eal_arguments arguments, const char *prefix)
{
    for (int i = 0; i < arguments.count; i++)
        if (strncmp(arguments.values[i], prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* The EAL carries on without a virtual device that it could not probe. */
static const char *find_missing_vdev(void)
{
    uint16_t port;
    for (const struct rte_devargs *device = rte_devargs_next("vdev", NULL); device != NULL;
         device = rte_devargs_next("vdev", device)) {
        if (rte_eth_dev_get_port_by_name(device->name, &port) != 0)
            return device->name;
    }
    return NULL;
}

static bool initialize(int argc, char **argv, struct error *error)
{
    const int parsed = rte_eal_init(argc, argv);
    if (parsed < 0)
        return error_set(error, ERROR_IO, "cannot start DPDK: %s", dpdk_log_cause(rte_errno));
    if (parsed + 1 < argc)
        return error_set(error, ERROR_IO, "cannot start DPDK: '%s' is not an EAL option",
                         argv[parsed + 1]);
    const char *missing = find_missing_vdev();
    if (missing != NULL)
        return error_set(error, ERROR_IO, "cannot open DPDK port %s: %s", missing,
                         dpdk_log_cause(ENODEV));
    return true;
}

bool eal_start(struct eal_arguments arguments, struct error *error)
{
    struct arena arena = { 0 };
    if (arguments.count == 0)
        arguments = default_arguments(&arena);
    char **argv = ARENA_NEW(&arena, char *, (size_t)arguments.count + 2);
    argv[0] = "EAL";
    memcpy(argv + 1, arguments.values, (size_t)arguments.count * sizeof *argv);

    dpdk_log_start(has_option(arguments, "--log-level"));
    /* Asked for help, the EAL prints it and exits. */
    if (!has_option(arguments, "--help") && !has_option(arguments, "-h"))
        dpdk_log_hold();
    const bool has_started = initialize(arguments.count + 1, argv, error);
    dpdk_log_release(has_started);
    arena_release(&arena);
    return has_started;
}

unsigned eal_lcore_count(void)
{
    return rte_lcore_count();
}

/* The semaphores order memory where ThreadSanitizer can see it, and spare a busy wait. */
struct launch {
    struct loop *loop;
    sem_t may_start;
    sem_t has_ended;
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        assert(errno == EINTR);
}

static int run_lcore(void *argument)
{
    struct launch *launch = argument;
    await(&launch->may_start);
    loop_run(launch->loop);
    sem_post(&launch->has_ended);
    return 0;
}

void eal_run(struct loop_group *loops)
{
    assert(loop_group_size(loops) == rte_lcore_count());
    static struct launch launches[RTE_MAX_LCORE];
    const unsigned size = loop_group_size(loops);
    unsigned lcore = UINT_MAX;
    for (unsigned i = 1; i < size; i++) {
        lcore = rte_get_next_lcore(lcore, true, false);
        launches[i].loop = loop_group_get(loops, i);
        sem_init(&launches[i].may_start, 0, 0);
        sem_init(&launches[i].has_ended, 0, 0);
        sem_post(&launches[i].may_start);
        if (rte_eal_remote_launch(run_lcore, &launches[i], lcore) != 0)
            log_fatal("cannot start lcore %u", lcore);
    }
    loop_run(loop_group_get(loops, 0));
    for (unsigned i = 1; i < size; i++)
        await(&launches[i].has_ended);
    rte_eal_mp_wait_lcore();
}

void eal_stop(void)
{
    rte_eal_cleanup();
}
