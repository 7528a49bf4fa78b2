/* Whether DPDK can take each device: the IOMMU, the driver that is bound, and access. */
#include <inttypes.h>
#include <net/if.h>
#include <unistd.h>

#include "tools/dorsalctl/doctor/devices.h"

#define MTU 1500
#define PCI_VENDOR_INTEL 0x8086
#define ICE_PACKAGE "intel/ice/ddp/ice.pkg"

static void report_missing_iommu(struct examination *exam, enum level level, const char *fault)
{
    const bool is_intel = strstr(host_text(&exam->host, "/proc/cpuinfo"), "GenuineIntel") != NULL;
    const char *boot_options = host_text(&exam->host, "/proc/cmdline");
    struct finding finding = { "iommu", level, "systemctl reboot --firmware-setup",
                               "this restarts the host" };
    const char *advice = "turn VT-d or AMD-Vi on in the firmware; a virtual machine may have none";
    if (strstr(boot_options, "iommu=off") != NULL) {
        advice =
            "the kernel's command line turns it off, until that is changed and the host restarts";
        finding.fix = "sed -i -E 's/[a-z_]*iommu=off//g' /etc/default/grub && update-grub";
        finding.caution = NULL;
    } else if (is_intel && strstr(boot_options, "intel_iommu=on") == NULL) {
        advice = "the kernel needs intel_iommu=on, and then a restart";
        finding.fix = "echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX intel_iommu=on iommu=pt\"' "
                      ">> /etc/default/grub.d/dorsal.cfg && update-grub";
        finding.caution = NULL;
    }
    report(exam, finding, "%s: %s", fault, advice);
}

void check_iommu(struct examination *exam)
{
    const bool is_needed = uses(exam, USE_VFIO);
    if (host_list(&exam->host, "/sys/class/iommu").count > 0)
        report(exam, (struct finding){ .check = "iommu" }, "the IOMMU is on");
    else if (!is_needed && exam->device_count > 0)
        report(exam, (struct finding){ .check = "iommu" }, "these devices need no IOMMU");
    else if (is_needed && host_text(&exam->host, "/sys/module/vfio/parameters/"
                                                 "enable_unsafe_noiommu_mode")[0] == 'Y')
        report_missing_iommu(exam, exam->account.uid == 0 ? LEVEL_WARNING : LEVEL_PROBLEM,
                             "VFIO runs without an IOMMU, so the NIC can write any memory, and "
                             "only root can run dorsald; use AF_XDP, or else an IOMMU");
    else
        report_missing_iommu(exam, is_needed ? LEVEL_PROBLEM : LEVEL_NOTE,
                             "there is no IOMMU, which VFIO needs");
}

static const char *caution_of(const struct examination *exam, const char *use)
{
    return use == NULL ? NULL
                       : TEXT(exam,
                              "%s; this takes it from the host, and ends the connections on it, "
                              "perhaps yours",
                              use);
}

/* An interface that is up may serve in ways that /proc does not show. */
static const char *caution_for_unbinding(const struct examination *exam, const char *address)
{
    const char *use = use_of_nic(exam, address);
    const struct file_names interfaces = interfaces_of(exam, address);
    for (size_t i = 0; use == NULL && i < interfaces.count; i++)
        if (host_number(&exam->host, INTERFACES "/%s/flags", interfaces.names[i]) & IFF_UP)
            use = TEXT(exam, "%s is up", interfaces.names[i]);
    const char *driver = driver_of(exam, address);
    if (use == NULL && host_number(&exam->host, PCI_DEVICES "/%s/sriov_numvfs", address) > 0)
        use = TEXT(exam, "%s has virtual functions", address);
    /* It is no NIC, or its interface is in another namespace, or a process drives it. */
    if (interfaces.count == 0 && driver[0] != '\0')
        return TEXT(exam, "whatever uses %s through %s, perhaps a disk or a guest, will lose it",
                    address, driver);
    return caution_of(exam, use);
}

static struct finding binding(const struct examination *exam, const char *address,
                              const char *driver)
{
    return (struct finding){
        "driver",
        LEVEL_PROBLEM,
        TEXT(exam, "driverctl set-override %s %s", shell_word(exam, address), driver),
        caution_for_unbinding(exam, address),
    };
}

static const char *driver_or_none(const struct examination *exam, const char *address)
{
    const char *driver = driver_of(exam, address);
    return driver[0] != '\0' ? driver : "no driver";
}

static bool may_share_a_group(const char *driver)
{
    static const char *const harmless[] = { "", "vfio-pci", "pci-stub", "pcieport" };
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strcmp(driver, harmless[i]) == 0)
            return true;
    return false;
}

static void check_group(struct examination *exam, const char *address)
{
    const struct file_names members =
        host_list(&exam->host, PCI_DEVICES "/%s/iommu_group/devices", address);
    for (size_t i = 0; i < members.count; i++) {
        const char *other = members.names[i];
        if (strcmp(other, address) != 0 && !may_share_a_group(driver_of(exam, other)))
            report(
                exam, binding(exam, other, "vfio-pci"),
                "%s shares its IOMMU group with %s, which %s holds; VFIO takes a group whole, so "
                "give that up too, or move the NIC to another slot",
                address, other, driver_of(exam, other));
    }
    const char *group = host_link(&exam->host, PCI_DEVICES "/%s/iommu_group", address);
    const char *path = TEXT(exam, "/dev/vfio/%s", group);
    struct stat file;
    if (group[0] != '\0' && stat(host_path(&exam->host, "%s", path), &file) == 0 &&
        !account_may(&exam->account, &file, R_OK | W_OK))
        report(exam,
               (struct finding){ "driver", LEVEL_PROBLEM,
                                 .fix = TEXT(exam, "chown -- %s %s",
                                             shell_word(exam, exam->account.name),
                                             shell_word(exam, path)) },
               "%s may not open %s", exam->account.name, path);
}

/* The ids that DPDK's ice takes: E810 to E825. 0x1889 is a virtual function, and iavf's. */
static bool is_ice(const struct host *host, const char *address)
{
    static const struct {
        int64_t first;
        int64_t last;
    } ids[] = { { 0x0dbd, 0x0dbd }, { 0x0dcd, 0x0dcd }, { 0x124c, 0x124f }, { 0x151d, 0x151d },
                { 0x1591, 0x159b }, { 0x1888, 0x1888 }, { 0x188a, 0x189a }, { 0x579c, 0x579f } };
    const int64_t id = host_number(host, PCI_DEVICES "/%s/device", address);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (id >= ids[i].first && id <= ids[i].last)
            return host_number(host, PCI_DEVICES "/%s/vendor", address) == PCI_VENDOR_INTEL;
    return false;
}

static bool lacks_ice_package(const struct examination *exam, const char *address)
{
    const struct host *host = &exam->host;
    return is_ice(host, address) && !host_has(host, "/lib/firmware/" ICE_PACKAGE) &&
           !host_has(host, "/lib/firmware/" ICE_PACKAGE ".xz") &&
           !host_has(host, "/lib/firmware/updates/" ICE_PACKAGE);
}

static void check_vfio(struct examination *exam, const char *address)
{
    if (strcmp(driver_of(exam, address), "vfio-pci") == 0)
        report(exam, (struct finding){ .check = "driver" }, "%s is bound to vfio-pci", address);
    else
        report(exam, binding(exam, address, "vfio-pci"), "%s is bound to %s, and not to vfio-pci",
               address, driver_or_none(exam, address));
    check_group(exam, address);
    if (lacks_ice_package(exam, address))
        report(exam,
               (struct finding){ "driver", LEVEL_PROBLEM,
                                 .fix = "apt-get install firmware-misc-nonfree" },
               "%s needs the firmware " ICE_PACKAGE, address);
}

static void warn_of_sharing(struct examination *exam, const char *use)
{
    if (use != NULL)
        report(
            exam, (struct finding){ .check = "driver", .level = LEVEL_WARNING },
            "%s, and dorsald will take its traffic from the host; serve on another port, or on a "
            "virtual function",
            use);
}

static void check_bifurcated(struct examination *exam, const char *address)
{
    /* The ids of ConnectX-3 and older lie below those of mlx5's cards. */
    const int64_t id = host_number(&exam->host, PCI_DEVICES "/%s/device", address);
    const char *family = id >= 0x1011 ? "mlx5" : "mlx4";
    const char *wanted = TEXT(exam, "%s_core", family);
    if (strcmp(driver_of(exam, address), wanted) != 0)
        report(exam, binding(exam, address, wanted),
               "%s is bound to %s, but DPDK drives it through the kernel's %s", address,
               driver_or_none(exam, address), wanted);
    else if (host_list(&exam->host, PCI_DEVICES "/%s/infiniband_verbs", address).count == 0)
        report(exam,
               (struct finding){ "driver", LEVEL_PROBLEM,
                                 .fix = TEXT(exam, "modprobe -a ib_uverbs %s_ib", family) },
               "%s has no verbs device, through which DPDK drives it", address);
    else
        report(exam, (struct finding){ .check = "driver" }, "%s is bound to %s, and must stay so",
               address, wanted);
    warn_of_sharing(exam, use_of_nic(exam, address));
}

static void check_af_xdp(struct examination *exam, const char *interface)
{
    const char *word = shell_word(exam, interface);
    const char *use = use_of_interface(exam, interface);
    struct finding finding = { "driver", LEVEL_WARNING,
                               .caution = use == NULL
                                              ? NULL
                                              : TEXT(exam, "%s; this may interrupt it", use) };
    if (!(host_number(&exam->host, INTERFACES "/%s/flags", interface) & IFF_UP))
        report(exam,
               (struct finding){ "driver", LEVEL_PROBLEM,
                                 .fix = TEXT(exam, "ip link set dev %s up", word) },
               "%s is down", interface);
    const int64_t mtu = host_number(&exam->host, INTERFACES "/%s/mtu", interface);
    finding.fix = TEXT(exam, "ip link set dev %s mtu %d", word, MTU);
    if (mtu != MTU)
        report(exam, finding, "the MTU of %s is %" PRId64 ", and Dorsal's is %d", interface, mtu,
               MTU);

    const int queue_count = receive_queue_count(exam, interface);
    const int cpu_count = exam->has_cpus ? CPU_COUNT(&exam->cpus) : queue_count;
    finding.fix = TEXT(exam, "ethtool -L %s combined %d", word, cpu_count);
    if (queue_count > cpu_count)
        report(exam, finding,
               "%s has %d receive queues for %d lcores, and each costs memory and polling",
               interface, queue_count, cpu_count);
    else
        report(exam, (struct finding){ .check = "driver" },
               "name every queue of %s in the vdev: queue_count=%d", interface, queue_count);
    warn_of_sharing(exam, use);
}

static void list_choices(struct examination *exam)
{
    const struct file_names nics = list_nics(exam);
    report(exam, (struct finding){ .check = "driver" },
           "kernel sockets need no NIC of their own; to check one, give --nic or --af-xdp");
    for (size_t i = 0; i < nics.count; i++) {
        const struct file_names interfaces = interfaces_of(exam, nics.names[i]);
        const char *use = use_of_nic(exam, nics.names[i]);
        if (use == NULL)
            use = interfaces.count > 0 ? TEXT(exam, "%s has no route", interfaces.names[0])
                                       : "it has no interface";
        report(exam, (struct finding){ .check = "driver", .level = LEVEL_NOTE },
               "%s is bound to %s; %s", nics.names[i], driver_or_none(exam, nics.names[i]), use);
    }
}

void check_drivers(struct examination *exam)
{
    static void (*const checks[])(struct examination *, const char *) = {
        [USE_VFIO] = check_vfio,
        [USE_BIFURCATED] = check_bifurcated,
        [USE_AF_XDP] = check_af_xdp,
    };
    if (exam->device_count == 0)
        list_choices(exam);
    for (size_t i = 0; i < exam->device_count; i++)
        checks[exam->devices[i].use](exam, exam->devices[i].name);
}
