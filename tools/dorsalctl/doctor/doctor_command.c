#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/dorsalctl/cli/output.h"
#include "tools/dorsalctl/doctor/commands.h"
#include "tools/dorsalctl/doctor/devices.h"

#define SERVICE_USER "dorsal"
#define SERVICE_DATA "/var/lib/dorsal/data"

static bool read_account(struct invocation *call, struct account *account)
{
    const char *name = flag_value(call, "user");
    const struct passwd *user = getpwnam(name != NULL ? name : SERVICE_USER);
    if (user == NULL && name == NULL)
        user = getpwuid(geteuid());
    if (user == NULL)
        return fail(false, "there is no user %s",
                    name != NULL ? name : "with this id; give --user");
    *account = (struct account){
        .name = arena_format(&call->arena, "%s", user->pw_name),
        .uid = user->pw_uid,
        .gid = user->pw_gid,
        .groups = ARENA_NEW(&call->arena, gid_t, NGROUPS_MAX),
        .group_count = NGROUPS_MAX,
        .is_service = strcmp(user->pw_name, SERVICE_USER) == 0,
    };
    getgrouplist(account->name, account->gid, account->groups, &account->group_count);
    account->group_count = MIN(account->group_count, NGROUPS_MAX);
    return true;
}

/* On this machine, links are followed as far as the path exists, so that its mount is found. */
static const char *resolve(const struct examination *exam, const char *path)
{
    char real[PATH_MAX];
    for (size_t length = strlen(path); exam->host.root[0] == '\0' && length > 1; length--)
        if ((path[length] == '/' || path[length] == '\0') &&
            realpath(TEXT(exam, "%.*s", (int)length, path), real) != NULL)
            return TEXT(exam, "%s%s", real, path + length);
    return path;
}

static bool read_data_path(struct invocation *call, struct examination *exam)
{
    const char *path = flag_value(call, "data");
    if (path == NULL)
        path = exam->account.is_service ? SERVICE_DATA : "data";
    if (path[0] == '\0' || strlen(path) >= PATH_MAX)
        return fail(false, "--data takes the path of a directory");
    char here[PATH_MAX];
    if (path[0] != '/' && getcwd(here, sizeof here) == NULL)
        return fail(false, "cannot find the current directory: %s", strerror(errno));
    exam->data_path = resolve(exam, path[0] == '/' ? path : TEXT(exam, "%s/%s", here, path));
    return true;
}

static void add_device(struct examination *exam, struct device device)
{
    for (size_t i = 0; i < exam->device_count; i++)
        if (strcmp(exam->devices[i].name, device.name) == 0)
            return;
    exam->devices[exam->device_count++] = device;
}

static bool read_devices(struct invocation *call, struct examination *exam)
{
    size_t nic_count;
    size_t interface_count;
    const char **nics = flag_values(call, "nic", &nic_count);
    const char **interfaces = flag_values(call, "af-xdp", &interface_count);
    exam->devices = ARENA_NEW(&call->arena, struct device, nic_count + interface_count);
    struct device device;
    for (size_t i = 0; i < nic_count; i++) {
        if (!find_nic(exam, nics[i], &device))
            return fail(false, "%s is no NIC on the PCI bus; without --nic, doctor lists them",
                        nics[i]);
        add_device(exam, device);
    }
    for (size_t i = 0; i < interface_count; i++) {
        if (!find_af_xdp_interface(exam, interfaces[i], &device))
            return fail(false, "there is no interface %s", interfaces[i]);
        add_device(exam, device);
    }
    return true;
}

static bool read_request(struct invocation *call, struct examination *exam)
{
    if (flag_is_set(call, "bootstrap") || flag_is_set(call, "zookeeper"))
        return fail(false, "doctor examines this machine, and takes no --bootstrap or --zookeeper");
    if (!host_has(&exam->host, "/sys/devices") || !host_has(&exam->host, "/proc/cpuinfo"))
        return fail(false, "%s/ does not hold a host's sys and proc", exam->host.root);
    const char *cpus = flag_value(call, "cpus");
    exam->has_cpus = cpus != NULL;
    if (cpus != NULL && !cpu_list_parse(cpus, &exam->cpus))
        return fail(false, "--cpus takes a list such as 2-5,8, not '%s'", cpus);
    return flag_number(call, "pid", 1, INT32_MAX, &exam->pid) &&
           read_account(call, &exam->account) && read_data_path(call, exam) &&
           read_devices(call, exam);
}

static enum outcome run(struct invocation *call)
{
    const char *root = flag_value(call, "root");
    struct examination exam = { .host = { root != NULL ? root : "", &call->arena },
                                .wants_json = call->wants_json };
    if (!read_request(call, &exam))
        return OUTCOME_USAGE;
    check_hugepages(&exam);
    check_iommu(&exam);
    check_drivers(&exam);
    check_numa(&exam);
    check_limits(&exam);
    check_data_directory(&exam);
    say(call, "%u problem%s, %u warning%s. Nothing was changed.", exam.problem_count,
        plural(exam.problem_count), exam.warning_count, plural(exam.warning_count));
    return exam.problem_count > 0 ? OUTCOME_UNFIT : OUTCOME_OK;
}

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "check that this machine is fit to run dorsald",
    .details =
        "It reads, and changes nothing: hugepages, the IOMMU, drivers, NUMA, limits and the data\n"
        "directory. The fixes that it prints are for root's bash; read any caution first. With no\n"
        "device named, it checks for kernel sockets. The exit status is 8 if there is a problem.\n",
    .flags = FLAGS(
        { .name = "nic",
          .value = "DEVICE",
          .help = "a PCI address or interface for DPDK",
          .may_repeat = true },
        { .name = "af-xdp",
          .value = "INTERFACE",
          .help = "an interface for AF_XDP",
          .may_repeat = true },
        { .name = "cpus", .value = "LIST", .help = "the lcores' CPUs, as for the EAL's -l" },
        { .name = "user",
          .value = "NAME",
          .help = "who runs it (dorsal if that exists, else you)" },
        { .name = "data", .value = "DIR", .help = "(" SERVICE_DATA " for dorsal, else ./data)" },
        { .name = "pid", .value = "PID", .help = "check the limits of this running server" },
        { .name = "root", .value = "DIR", .help = "where the host's / is, as from a container" }),
    .examples = "doctor\n"
                "doctor --nic 0000:3b:00.0 --cpus 2-9\n"
                "doctor --af-xdp eth1 --data /srv/dorsal --json\n",
    .run = run,
};
