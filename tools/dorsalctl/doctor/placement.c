/* Whether each NIC has CPUs and hugepages on its own NUMA node. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/dorsalctl/doctor/start_command.h"

#define NODES "/sys/devices/system/node"
#define SMALL_PAGES "hugepages-2048kB"
#define SMALL_PAGE_MIB 2
#define SERVICE_ENVIRONMENT "/etc/dorsal/dorsald.env"

/* Those of the whole host, if the device has no node. */
static cpu_set_t cpus_near(const struct examination *exam, int64_t node)
{
    cpu_set_t cpus;
    if (!cpu_list_parse(host_text(&exam->host, NODES "/node%" PRId64 "/cpulist", node), &cpus))
        cpu_list_parse(host_text(&exam->host, "/sys/devices/system/cpu/online"), &cpus);
    return cpus;
}

static cpu_set_t without(const cpu_set_t *cpus, const cpu_set_t *others)
{
    cpu_set_t rest;
    CPU_AND(&rest, cpus, others);
    CPU_XOR(&rest, &rest, cpus);
    return rest;
}

/* With a queue for each lcore. */
static int64_t needed_mib(const struct examination *exam, int64_t node, int64_t nic_count)
{
    const cpu_set_t cpus = exam->has_cpus ? exam->cpus : cpus_near(exam, node);
    const int64_t lcores = MAX(CPU_COUNT(&cpus), 1);
    return eal_mib(nic_count * lcores, lcores);
}

static int64_t hugepage_mib(const struct examination *exam, const char *directory,
                            const char *counter)
{
    const struct file_names sizes = host_list(&exam->host, "%s", directory);
    int64_t kib = 0;
    for (size_t i = 0; i < sizes.count; i++) {
        const char *name = sizes.names[i];
        const int64_t pages = host_number(&exam->host, "%s/%s/%s", directory, name, counter);
        kib += MAX(pages, 0) * strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    }
    return kib / 1024;
}

static void check_hugepages_on(struct examination *exam, int64_t node, int64_t nic_count)
{
    const char *directory = TEXT(exam, NODES "/node%" PRId64 "/hugepages", node);
    const char *place = TEXT(exam, "node %" PRId64, node);
    if (!host_has(&exam->host, "%s", directory)) {
        directory = "/sys/kernel/mm/hugepages";
        place = "the host";
    }
    const int64_t needed = needed_mib(exam, node, MAX(nic_count, 1));
    const int64_t free_mib = hugepage_mib(exam, directory, "free_hugepages");
    const char *counter = TEXT(exam, "%s/" SMALL_PAGES "/nr_hugepages", directory);
    const int64_t small_pages = host_number(&exam->host, "%s", counter);
    struct finding finding = { .check = "hugepages" };
    const char *remark = "";
    if (free_mib < needed) {
        finding.level = nic_count > 0 ? LEVEL_PROBLEM : LEVEL_NOTE;
        if (small_pages < 0)
            remark = "; this kernel offers none of 2 MiB";
        else
            finding.fix = TEXT(exam, "echo %" PRId64 " > %s",
                               small_pages + (needed - free_mib) / SMALL_PAGE_MIB, counter);
        if (nic_count > 0 && hugepage_mib(exam, directory, "nr_hugepages") >= needed) {
            finding.level = LEVEL_WARNING;
            remark = "; all is well if it is dorsald that holds the rest";
        }
    }
    report(exam, finding, "%s has %" PRId64 " MiB free, and %s about %" PRId64 " MiB%s", place,
           free_mib, nic_count > 0 ? "dorsald needs" : "only a NIC would need them:", needed,
           remark);
}

static int64_t nics_on(const struct examination *exam, int64_t node, size_t among_first)
{
    int64_t count = 0;
    for (size_t i = 0; i < among_first; i++)
        count += exam->devices[i].use != USE_AF_XDP && exam->devices[i].node == node;
    return count;
}

void check_hugepages(struct examination *exam)
{
    if (exam->device_count == 0)
        check_hugepages_on(exam, -1, 0);
    else if (!uses(exam, USE_VFIO) && !uses(exam, USE_BIFURCATED))
        report(exam, (struct finding){ .check = "hugepages" }, "AF_XDP needs none, with --no-huge");
    for (size_t i = 0; i < exam->device_count; i++) {
        const int64_t node = exam->devices[i].node;
        if (exam->devices[i].use != USE_AF_XDP && nics_on(exam, node, i) == 0)
            check_hugepages_on(exam, node, nics_on(exam, node, exam->device_count));
    }
}

/* Advises the chosen CPUs that are allowed, and other allowed ones in place of the rest. */
static void report_misplaced(struct examination *exam, enum level level, const cpu_set_t *allowed,
                             const char *fault)
{
    cpu_set_t moved;
    CPU_AND(&moved, &exam->cpus, allowed);
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0 && CPU_COUNT(&moved) < CPU_COUNT(&exam->cpus);)
        if (CPU_ISSET(cpu, allowed))
            CPU_SET(cpu, &moved);
    const char *list = cpu_list_text(&moved, exam->host.arena);
    struct finding finding = { .check = "numa", .level = level };
    if (exam->account.is_service) {
        finding.fix = TEXT(exam,
                           "sed -i -E '/^EAL_OPTIONS=/{s/([\" ])-l ?[0-9,-]+/\\1-l %s/;t;"
                           "s/\"/\"-l %s /}' " SERVICE_ENVIRONMENT,
                           list, list);
    } else {
        finding.fix = start_command(exam, &moved);
        finding.caution =
            exam->device_count == 0
                ? "this starts the server, so stop any that runs, and add your other options"
                : "this starts the server, open to all who can reach $NIC_ADDRESS; set that to its "
                  "IP/PREFIX, stop any that runs, and add your other options";
    }
    report(exam, finding, "%s; give the EAL -l %s", fault, list);
}

static void check_node_of(struct examination *exam, const struct device *device)
{
    struct arena *arena = exam->host.arena;
    const cpu_set_t near = cpus_near(exam, device->node);
    const cpu_set_t far = without(&exam->cpus, &near);
    if (device->node < 0)
        report(exam, (struct finding){ .check = "numa" },
               "%s belongs to no node, so any CPU will do", device->name);
    else if (CPU_COUNT(&far) == 0)
        report(exam, (struct finding){ .check = "numa" }, "%s is on node %" PRId64 ", with CPUs %s",
               device->name, device->node, cpu_list_text(&near, arena));
    else
        report_misplaced(exam, LEVEL_WARNING, &near,
                         TEXT(exam, "%s is on node %" PRId64 ", but CPUs %s are not", device->name,
                              device->node, cpu_list_text(&far, arena)));
}

void check_numa(struct examination *exam)
{
    const cpu_set_t online = cpus_near(exam, -1);
    const cpu_set_t missing = without(&exam->cpus, &online);
    if (CPU_COUNT(&missing) > 0) {
        report_misplaced(
            exam, LEVEL_PROBLEM, &online,
            TEXT(exam, "CPUs %s are not online", cpu_list_text(&missing, exam->host.arena)));
        return;
    }
    if (exam->device_count == 0)
        report(exam, (struct finding){ .check = "numa" }, "CPUs %s are online",
               cpu_list_text(&online, exam->host.arena));
    for (size_t i = 0; i < exam->device_count; i++)
        check_node_of(exam, &exam->devices[i]);
}
