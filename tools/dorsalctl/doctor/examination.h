/* What the doctor is asked about, and how its checks report. A finding is printed at once. */
#ifndef DORSAL_CTL_EXAMINATION_H
#define DORSAL_CTL_EXAMINATION_H

#include "tools/dorsalctl/doctor/host.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define INTERFACES "/sys/class/net"

enum device_use {
    USE_VFIO,
    USE_BIFURCATED, /* DPDK drives it beside the kernel's driver, which stays bound. */
    USE_AF_XDP,
};

struct device {
    enum device_use use;
    const char *name; /* A PCI address; for AF_XDP, an interface. */
    int64_t node;     /* NUMA; -1 if it has none. */
};

/* Who will run dorsald. */
struct account {
    const char *name;
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    bool is_service; /* It is the user of dorsal.service. */
};

struct examination {
    struct host host;
    bool wants_json;
    struct account account;
    const char *data_path; /* Absolute. */
    int64_t pid;           /* Of the process whose limits count; 0 if none was named. */
    bool has_cpus;
    cpu_set_t cpus;
    struct device *devices; /* None for kernel sockets. */
    size_t device_count;
    unsigned problem_count;
    unsigned warning_count;
};

enum level {
    LEVEL_OK,
    LEVEL_NOTE,    /* It would matter to another way of serving. */
    LEVEL_WARNING, /* It will serve, but slowly or at some risk. */
    LEVEL_PROBLEM, /* It will not serve. */
};

struct finding {
    const char *check;
    enum level level;
    const char *fix;     /* A command for root's shell, or NULL. See shell_word. */
    const char *caution; /* What harm the fix may do, or NULL. */
};

PRINTF_LIKE(3)
void report(struct examination *exam, struct finding finding, const char *format, ...);

#define TEXT(exam, ...) arena_format((exam)->host.arena, __VA_ARGS__)

/* Any text as one word of a command, in printable ASCII. */
const char *shell_word(const struct examination *exam, const char *text);

/* Whether it is such a word as it stands. It then needs no escapes in XML either. */
bool is_plain_word(const char *text);

/* How root's shell finds that program of Dorsal's, even if it is not installed. */
const char *program_word(const struct examination *exam, const char *name);

/* By the file's mode alone. permissions is of R_OK, W_OK and X_OK. */
bool account_may(const struct account *account, const struct stat *file, unsigned permissions);

bool uses(const struct examination *exam, enum device_use use);

void check_hugepages(struct examination *exam);
void check_iommu(struct examination *exam);
void check_drivers(struct examination *exam);
void check_numa(struct examination *exam);
void check_limits(struct examination *exam);
void check_data_directory(struct examination *exam);

#endif
