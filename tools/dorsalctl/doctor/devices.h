/* The host's network devices: which the user means, and what the kernel does with them. */
#ifndef DORSAL_CTL_DEVICES_H
#define DORSAL_CTL_DEVICES_H

#include "tools/dorsalctl/doctor/examination.h"

/* A NIC by its PCI address, with or without the domain, or by its interface. False if none. */
bool find_nic(const struct examination *exam, const char *name, struct device *device);
bool find_af_xdp_interface(const struct examination *exam, const char *name, struct device *device);

/* PCI addresses. */
struct file_names list_nics(const struct examination *exam);

/* Empty if it has none. */
const char *driver_of(const struct examination *exam, const char *address);

struct file_names interfaces_of(const struct examination *exam, const char *address);

int receive_queue_count(const struct examination *exam, const char *interface);

/* How the host uses it, as in "eth0 carries the default route"; NULL if it does not. */
const char *use_of_interface(const struct examination *exam, const char *interface);
const char *use_of_nic(const struct examination *exam, const char *address);

#endif
