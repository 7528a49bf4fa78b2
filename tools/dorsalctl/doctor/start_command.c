#include "tools/dorsalctl/doctor/start_command.h"

#include "tools/dorsalctl/doctor/devices.h"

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

static const char *device_options(const struct examination *exam)
{
    const char *options = uses(exam, USE_VFIO) || uses(exam, USE_BIFURCATED)
                              ? "--in-memory"
                              : "--no-pci --no-huge --no-shconf -m 256";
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

const char *start_command(const struct examination *exam, const char *cpu_list)
{
    return TEXT(exam, "%s%s -l %s %s -- --data %s%s", as_account(exam),
                program_word(exam, "dorsald"), cpu_list, device_options(exam),
                shell_word(exam, exam->data_path),
                exam->device_count == 0 ? "" : " --nic-address \"${NIC_ADDRESS:?}\"");
}
