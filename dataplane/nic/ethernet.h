/*
 * Ethernet frames, and the device that one core sends them through.
 *
 *   bytes    field
 *   6, 6     destination, source
 *   2        type
 *   46-1500  payload, padded if it is shorter
 */
#ifndef DORSAL_ETHERNET_H
#define DORSAL_ETHERNET_H

#include "base/span.h"

#define ETHERNET_HEADER_BYTES 14
#define ETHERNET_TYPE_OFFSET 12
#define ETHERNET_MTU 1500
#define ETHERNET_FRAME_BYTES_MIN 60
#define ETHERNET_FRAME_BYTES_MAX (ETHERNET_HEADER_BYTES + ETHERNET_MTU)
#define ETHERNET_TYPE_IPV4 0x0800
#define ETHERNET_TYPE_ARP 0x0806

struct mac_address {
    uint8_t bytes[6];
};

#define MAC_BROADCAST ((struct mac_address){ { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } })

struct ethernet_device {
    /* Room for the largest frame, and the same room until it is sent. NULL if the device is full.
     */
    uint8_t *(*reserve)(struct ethernet_device *device);
    void (*send)(struct ethernet_device *device, size_t bytes);
    struct mac_address mac;
    /* The device finishes a TCP checksum that holds the sum of the pseudo-header. */
    bool finishes_tcp_checksums;
};

static inline struct mac_address load_mac(const uint8_t *in)
{
    struct mac_address mac;
    memcpy(mac.bytes, in, sizeof mac.bytes);
    return mac;
}

static inline uint8_t *put_mac(uint8_t *out, struct mac_address mac)
{
    return span_put(out, span_of(mac.bytes, sizeof mac.bytes));
}

static inline bool mac_is_at(const uint8_t *in, struct mac_address mac)
{
    return memcmp(in, mac.bytes, sizeof mac.bytes) == 0;
}

/* frame is the device's reserved room, with the payload written after the header's place. */
static inline void ethernet_send(struct ethernet_device *device, uint8_t *frame,
                                 struct mac_address destination, uint16_t type,
                                 size_t payload_bytes)
{
    put_be16(put_mac(put_mac(frame, destination), device->mac), type);
    size_t bytes = ETHERNET_HEADER_BYTES + payload_bytes;
    if (bytes < ETHERNET_FRAME_BYTES_MIN) {
        memset(frame + bytes, 0, ETHERNET_FRAME_BYTES_MIN - bytes);
        bytes = ETHERNET_FRAME_BYTES_MIN;
    }
    device->send(device, bytes);
}

#endif
