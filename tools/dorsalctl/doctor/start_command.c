#include "tools/dorsalctl/doctor/start_command.h"

#include <inttypes.h>

#include "tools/dorsalctl/doctor/devices.h"

#define EAL_OWN_MIB 64

int64_t eal_mib(int64_t queue_count, int64_t lcore_count)
{
    const int64_t queue_mib = 10 + lcore_count / 2;
    return (int64_t)align_up((size_t)(EAL_OWN_MIB + queue_count * queue_mib), 256);
}

/* The capabilities are those of the service's drop-ins. */
static const char *as_account(const struct examination *exam)
{
    const struct account *account = &exam->account;
    if (account->uid == 0)
        return "";
    const char *granted = uses(exam, USE_AF_XDP)       ? "+ipc_lock,+net_admin,+net_raw,+sys_admin"
                          : uses(exam, USE_BIFURCATED) ? "+net_admin,+net_raw"
                                                       : NULL;
    return TEXT(exam, "setpriv --reuid=%u --regid=%u --init-groups --reset-env %s", account->uid,
                account->gid,
                granted == NULL ? ""
                                : TEXT(exam, "--inh-caps=%s --ambient-caps=%s ", granted, granted));
}

static const char *memory_options(const struct examination *exam, int lcore_count)
{
    if (uses(exam, USE_VFIO) || uses(exam, USE_BIFURCATED))
        return "--in-memory";
    int64_t queue_count = 0;
    for (size_t i = 0; i < exam->device_count; i++)
        queue_count += receive_queue_count(exam, exam->devices[i].name);
    return TEXT(exam, "--no-pci --no-huge --no-shconf -m %" PRId64,
                eal_mib(queue_count, lcore_count));
}

static const char *device_options(const struct examination *exam, int lcore_count)
{
    const char *options = memory_options(exam, lcore_count);
    for (size_t i = 0; i < exam->device_count; i++) {
        const char *name = exam->devices[i].name;
        if (exam->devices[i].use == USE_AF_XDP)
            options = TEXT(exam, "%s --vdev net_af_xdp%zu,iface=%s,queue_count=%d", options, i,
                           shell_word(exam, name), receive_queue_count(exam, name));
        else
            options = TEXT(exam, "%s --allow %s", options, shell_word(exam, name));
    }
    return options;
}

const char *start_command(const struct examination *exam, const cpu_set_t *cpus)
{
    return TEXT(exam, "%s%s -l %s %s -- --data %s%s", as_account(exam),
                program_word(exam, "dorsald"), cpu_list_text(cpus, exam->host.arena),
                device_options(exam, CPU_COUNT(cpus)), shell_word(exam, exam->data_path),
                exam->device_count == 0 ? "" : " --nic-address \"${NIC_ADDRESS:?}\"");
}
