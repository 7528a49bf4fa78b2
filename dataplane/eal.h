/*
 * DPDK's environment (the EAL): its start, its lcores and its end. All of this
 * is for the main thread, and a process can start the EAL only once.
 */
#ifndef DORSAL_EAL_H
#define DORSAL_EAL_H

#include "base/error.h"
#include "dataplane/loop.h"

/* No values means the defaults: no devices, no hugepages, an lcore for each allowed CPU. */
struct eal_arguments {
    char **values;
    int count;
};

/*
 * Takes what comes before "--" off a command line, which is left with the
 * program's name and what follows. Without a "--" it takes nothing.
 */
struct eal_arguments eal_take_arguments(int *argc, char ***argv);

/*
 * Pins the calling thread to the main lcore and starts the other lcores'
 * threads, which inherit its signal mask. From here on DPDK's warnings go to the
 * log. After a failure the process can only exit.
 */
bool eal_start(struct eal_arguments arguments, struct error *error);

unsigned eal_lcore_count(void);

/*
 * Runs a group of eal_lcore_count loops, one on each lcore and the first on this
 * thread. Returns when loop_group_stop has ended them all.
 */
void eal_run(struct loop_group *loops);

/* Last of all, once any NIC transport has been destroyed. */
void eal_stop(void);

#endif
