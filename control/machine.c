#include "control/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/endpoint.h"
#include "base/memory.h"

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

unsigned machine_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

/* Takes the path over. */
static FILE *open_text(char *path)
{
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* A missing file, like the word "max", means no limit. */
static uint64_t read_limit(FILE *file)
{
    char text[32] = "";
    if (file == NULL)
        return UINT64_MAX;
    const bool is_number = fgets(text, sizeof text, file) != NULL && text[0] != 'm';
    fclose(file);
    return is_number ? strtoull(text, NULL, 10) : UINT64_MAX;
}

/* Every ancestor's limit binds too. In a container only the last of them may be visible. */
static uint64_t least_limit(const char *root, const char *mount, char *group, const char *name)
{
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        least = lesser(least,
                       read_limit(open_text(memory_format("%s%s%s/%s", root, mount, group, name))));
    }
    return least;
}

uint64_t machine_cgroup_memory_limit(const char *root)
{
    FILE *groups = open_text(memory_format("%s/proc/self/cgroup", root));
    if (groups == NULL)
        return UINT64_MAX;
    uint64_t least = UINT64_MAX;
    char *line = NULL;
    size_t capacity = 0;
    /* A line is "id:controllers:path". That of cgroup v2 has no controllers. */
    while (getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group != NULL && controllers[0] == '\0')
            least = lesser(least, least_limit(root, "/sys/fs/cgroup", group, "memory.max"));
        else if (group != NULL && strcmp(controllers, "memory") == 0)
            least = lesser(
                least, least_limit(root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    free(line);
    fclose(groups);
    return least;
}

uint64_t machine_memory_bytes(void)
{
    uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        least = lesser(least, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        least = lesser(least, limit.rlim_cur);
    return lesser(least, machine_cgroup_memory_limit(""));
}

uint32_t machine_address(void)
{
    uint32_t address = INADDR_LOOPBACK;
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return address;
    for (const struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
        if (each->ifa_addr != NULL && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
            address = endpoint_from_socket_address((struct sockaddr_in *)each->ifa_addr).address;
            break;
        }
    }
    freeifaddrs(interfaces);
    return address;
}

void machine_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool machine_file_has_writer(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    /* Linux grants no read lease on such a file. Closing it gives the lease up. */
    const bool has_writer = fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(descriptor);
    return has_writer;
}
